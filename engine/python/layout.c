#include "python/layout.h"

#define FIRST_VERSION 0x030b

/* From 3.13, _PyRuntime begins with a table of offsets for debuggers. */
#define TABLE_COOKIE "xdebugpy"
#define TABLE_BYTES 128
enum {
  TABLE_FREE_THREADED = 16,
  TABLE_INTERPRETERS = 40,
  TABLE_NEXT_INTERPRETER = 64,
  TABLE_THREADS = 72,
};

static const OpfPythonLayout layouts[] = {
    {
        .runtime_interpreters = 40,
        .runtime_gil = 360,
        .interpreter_threads = 16,
        .thread_native_id = 160,
        .thread_frame = 56,
        .has_records = TRUE,
        .record_frame = 8,
        .record_previous = 16,
        .frame_code = 32,
        .frame_previous = 48,
        .frame_owner = 69,
        .frame_locals = 72,
        .frame_is_entry = 68,
        .code_first_line = 72,
        .code_first_traceable = 168,
        .code_instructions = 184,
        .ascii_data = 48,
        .string_data = 72,
    },
    {
        .runtime_interpreters = 40,
        .interpreter_threads = 72,
        .interpreter_gil = 384,
        .thread_native_id = 144,
        .thread_frame = 56,
        .has_records = TRUE,
        .record_previous = 8,
        .frame_previous = 8,
        .frame_owner = 70,
        .frame_locals = 72,
        .code_first_line = 68,
        .code_first_traceable = 176,
        .code_instructions = 192,
        .ascii_data = 40,
        .string_data = 56,
    },
    {
        .interpreter_gil = 16,
        .thread_native_id = 160,
        .thread_frame = 72,
        .frame_previous = 8,
        .frame_owner = 70,
        .frame_locals = 72,
        .code_first_line = 68,
        .code_first_traceable = 184,
        .code_instructions = 200,
        .ascii_data = 40,
        .string_data = 56,
    },
    {
        .interpreter_gil = 16,
        .thread_native_id = 160,
        .thread_frame = 72,
        .frame_previous = 8,
        .frame_owner = 74,
        .frame_locals = 80,
        .code_first_line = 68,
        .code_first_traceable = 192,
        .code_instructions = 208,
        .ascii_data = 40,
        .string_data = 56,
    },
};

gboolean opf_python_layout_init(OpfPythonLayout *layout, guint32 version, const guint8 *runtime,
                                gsize size)
{
  guint32 index = (version >> 16) - FIRST_VERSION;

  if (index >= G_N_ELEMENTS(layouts))
    return FALSE;
  *layout = layouts[index];
  if (layout->runtime_interpreters)
    return TRUE;
  if (size < TABLE_BYTES || memcmp(runtime, TABLE_COOKIE, strlen(TABLE_COOKIE)) != 0 ||
      opf_python_word(runtime, TABLE_FREE_THREADED))
    return FALSE;
  layout->runtime_interpreters = (guint32)opf_python_word(runtime, TABLE_INTERPRETERS);
  layout->interpreter_next = (guint32)opf_python_word(runtime, TABLE_NEXT_INTERPRETER);
  layout->interpreter_threads = (guint32)opf_python_word(runtime, TABLE_THREADS);
  return TRUE;
}
