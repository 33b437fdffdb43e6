#include "made-python.h"

#define WORD sizeof(guint64)
#define N_INSTRUCTIONS 16
/* One instruction, on the line of the previous one or on the next. */
#define SAME_LINE 0xd0
#define NEXT_LINE 0xd8

static guint64 allocate(OpfMadePython *python, gsize size)
{
  guint start = python->memory->len;

  g_byte_array_set_size(python->memory, start + (guint)(size + WORD - 1) / WORD * WORD);
  memset(python->memory->data + start, 0, python->memory->len - start);
  return OPF_MADE_PYTHON_BASE + start;
}

void opf_made_python_set(OpfMadePython *python, guint64 address, guint64 value, gsize size)
{
  memcpy(python->memory->data + (address - OPF_MADE_PYTHON_BASE), &value, size);
}

guint64 opf_made_python_get(const OpfMadePython *python, guint64 address)
{
  return opf_python_word(python->memory->data, address - OPF_MADE_PYTHON_BASE);
}

static void point(OpfMadePython *python, guint64 address, guint64 target)
{
  opf_made_python_set(python, address, target, WORD);
}

OpfMadePython *opf_made_python_new(guint version)
{
  static const guint64 table[16] = {0x7970677562656478, [5] = 632, [8] = 400, [9] = 408};
  OpfMadePython *python = g_new0(OpfMadePython, 1);
  OpfPythonLayout *layout = &python->runtime.layout;

  gboolean is_known =
      opf_python_layout_init(layout, (0x030b + version) << 16, (const guint8 *)table, sizeof table);
  g_assert_true(is_known);
  python->memory = g_byte_array_new();
  python->runtime.address = allocate(python, 640);
  python->interpreter = allocate(python, 416);
  point(python, python->runtime.address + layout->runtime_interpreters, python->interpreter);
  python->gil = python->runtime.address + layout->runtime_gil;
  if (!layout->runtime_gil) {
    python->gil = allocate(python, OPF_PY_GIL_BYTES);
    point(python, python->interpreter + layout->interpreter_gil, python->gil);
  }
  python->code_type = allocate(python, OPF_PY_TYPE_NAME + 2 * WORD);
  guint64 name = python->code_type + OPF_PY_TYPE_NAME;
  point(python, name, name + WORD);
  point(python, name + WORD, opf_python_int((const guint8 *)"code", 0));
  return python;
}

void opf_made_python_free(OpfMadePython *python)
{
  g_byte_array_unref(python->memory);
  g_free(python);
}

/* Memory ends with a page, as a process's does. */
gsize opf_made_python_read(guint64 address, void *bytes, gsize size, gpointer data)
{
  OpfMadePython *python = data;
  guint64 offset = address - OPF_MADE_PYTHON_BASE, length = python->memory->len;
  guint64 end = (length / OPF_PYTHON_PAGE_BYTES + 1) * OPF_PYTHON_PAGE_BYTES;

  python->n_bytes_read += size;
  if (offset >= end)
    return 0;
  size = MIN(size, end - offset);
  memset(bytes, 0, size);
  if (offset < length)
    memcpy(bytes, python->memory->data + offset, MIN(size, length - offset));
  return size;
}

static guint64 add_string(OpfMadePython *python, const char *text)
{
  const OpfPythonLayout *layout = &python->runtime.layout;
  glong length;
  g_autofree gunichar *characters = g_utf8_to_ucs4_fast(text, -1, &length);
  gunichar highest = 0;

  for (glong i = 0; i < length; i++)
    highest = MAX(highest, characters[i]);
  gsize width = highest > G_MAXUINT16 ? 4 : highest > G_MAXUINT8 ? 2 : 1;
  gsize start = highest < 0x80 ? layout->ascii_data : layout->string_data;
  guint64 string = allocate(python, start + width * ((gsize)length + 1));

  point(python, string + OPF_PY_OBJECT_LENGTH, (guint64)length);
  point(python, string + OPF_PY_STRING_STATE, width << 2 | (highest < 0x80 ? 0x60 : 0x20));
  for (gsize i = 0; i < (gsize)length; i++)
    opf_made_python_set(python, string + start + i * width, characters[i], width);
  return string;
}

guint64 opf_made_python_code(OpfMadePython *python, const char *name, const char *path, guint line)
{
  const OpfPythonLayout *layout = &python->runtime.layout;
  guint64 code = allocate(python, layout->code_instructions + 2 * N_INSTRUCTIONS);
  guint64 table = allocate(python, OPF_PY_BYTES_DATA + 3 * N_INSTRUCTIONS);

  point(python, table + OPF_PY_OBJECT_LENGTH, 3 * (guint64)N_INSTRUCTIONS);
  for (guint64 i = 0; i < N_INSTRUCTIONS; i++)
    opf_made_python_set(python, table + OPF_PY_BYTES_DATA + 3 * i, i ? NEXT_LINE : SAME_LINE, 1);
  point(python, code + OPF_PY_OBJECT_TYPE, python->code_type);
  point(python, code + OPF_PY_OBJECT_LENGTH, N_INSTRUCTIONS);
  point(python, code + OPF_PY_CODE_NAME, add_string(python, name));
  point(python, code + OPF_PY_CODE_FILE, add_string(python, path));
  point(python, code + OPF_PY_CODE_LINE_TABLE, table);
  opf_made_python_set(python, code + layout->code_first_line, line, sizeof(guint32));
  opf_made_python_set(python, code + layout->code_first_traceable, 1, sizeof(guint32));
  return code;
}

guint64 opf_made_python_thread(OpfMadePython *python, guint32 id)
{
  const OpfPythonLayout *layout = &python->runtime.layout;
  guint64 thread = allocate(python, OPF_PY_THREAD_BYTES);
  guint64 head = python->interpreter + layout->interpreter_threads;

  point(python, thread + OPF_PY_THREAD_NEXT, opf_made_python_get(python, head));
  point(python, head, thread);
  point(python, thread + layout->thread_native_id, id);
  if (layout->has_records)
    point(python, thread + layout->thread_frame, allocate(python, 3 * WORD));
  return thread;
}

/* Where the thread keeps its innermost frame. */
static guint64 frame_slot(const OpfMadePython *python, guint64 thread)
{
  const OpfPythonLayout *layout = &python->runtime.layout;
  guint64 slot = thread + layout->thread_frame;

  return layout->has_records ? opf_made_python_get(python, slot) + layout->record_frame : slot;
}

static guint64 push_frame(OpfMadePython *python, guint64 thread)
{
  guint64 frame = allocate(python, OPF_PY_FRAME_BYTES), slot = frame_slot(python, thread);

  point(python, frame + python->runtime.layout.frame_previous, opf_made_python_get(python, slot));
  point(python, slot, frame);
  return frame;
}

guint64 opf_made_python_enter(OpfMadePython *python, guint64 thread)
{
  const OpfPythonLayout *layout = &python->runtime.layout;

  if (layout->has_records) {
    guint64 record = allocate(python, 3 * WORD), slot = thread + layout->thread_frame;
    point(python, record + layout->record_frame,
          opf_made_python_get(python, frame_slot(python, thread)));
    point(python, record + layout->record_previous, opf_made_python_get(python, slot));
    point(python, slot, record);
    if (layout->frame_is_entry)
      return record;
  }
  guint64 frame = push_frame(python, thread);
  opf_made_python_set(python, frame + layout->frame_owner, OPF_PY_FRAME_OWNED_BY_INTERPRETER, 1);
  return frame;
}

guint64 opf_made_python_call(OpfMadePython *python, guint64 thread, guint64 code, guint instruction)
{
  const OpfPythonLayout *layout = &python->runtime.layout;
  guint64 frame = push_frame(python, thread);

  point(python, frame + layout->frame_code, code);
  point(python, frame + OPF_PY_FRAME_INSTRUCTION,
        code + layout->code_instructions + 2 * (guint64)instruction);
  if (layout->frame_is_entry) {
    guint64 record = opf_made_python_get(python, thread + layout->thread_frame);
    guint64 outer = opf_made_python_get(python, record + layout->record_previous);
    opf_made_python_set(python, frame + layout->frame_is_entry,
                        opf_made_python_get(python, outer + layout->record_frame) ==
                            opf_made_python_get(python, frame + layout->frame_previous),
                        1);
  }
  return frame;
}
