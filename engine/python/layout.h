/* Where CPython keeps what a stack is read from: offsets in its structures, for 64-bit builds that
 * have a GIL. tests/python holds them against each version's headers. */
#pragma once

#include <glib.h>

/* These are the same in every version. */
enum {
  OPF_PY_OBJECT_TYPE = 8,
  OPF_PY_OBJECT_LENGTH = 16, /* of bytes, a string or a code object's instructions */
  OPF_PY_TYPE_NAME = 24,
  OPF_PY_BYTES_DATA = 32,
  OPF_PY_STRING_STATE = 32,
  OPF_PY_THREAD_NEXT = 8,
  OPF_PY_FRAME_INSTRUCTION = 56,
  OPF_PY_FRAME_OWNED_BY_GENERATOR = 1,
  OPF_PY_FRAME_OWNED_BY_INTERPRETER = 3, /* from 3.12; higher owners have no code either */
  OPF_PY_CODE_FILE = 112,
  OPF_PY_CODE_NAME = 128,
  OPF_PY_CODE_LINE_TABLE = 136,
  OPF_PY_GIL_HOLDER = 8,
  OPF_PY_GIL_LOCKED = 16,
  OPF_PY_GIL_BYTES = 208, /* or a little more, where mutexes are larger */
};

/* So much of a thread state, a frame and a code object holds all of their offsets below. */
#define OPF_PY_THREAD_BYTES 168
#define OPF_PY_FRAME_BYTES 88
#define OPF_PY_CODE_BYTES 200

typedef struct {
  guint32 runtime_interpreters;
  guint32 runtime_gil; /* 3.11 has the GIL itself here; 0 later */
  guint32 interpreter_next, interpreter_threads, interpreter_gil;
  guint32 thread_native_id;
  /* Before 3.13 this leads to a record on the C stack, which has the frame. */
  guint32 thread_frame;
  gboolean has_records;
  guint32 record_frame, record_previous;
  guint32 frame_code, frame_previous, frame_owner, frame_locals;
  /* In 3.11 this flag marks the outermost frame of each call of the interpreter. Later versions
   * have 0 here, and put a frame without code on the C stack. */
  guint32 frame_is_entry;
  guint32 code_first_line, code_first_traceable, code_instructions;
  guint32 ascii_data, string_data;
} OpfPythonLayout;

/* `version` is Py_Version, and `runtime` the first bytes of _PyRuntime. Returns FALSE for a version
 * or a build that cannot be read. */
gboolean opf_python_layout_init(OpfPythonLayout *layout, guint32 version, const guint8 *runtime,
                                gsize size);

static inline guint64 opf_python_word(const guint8 *bytes, gsize offset)
{
  guint64 word;
  memcpy(&word, bytes + offset, sizeof word);
  return word;
}

static inline guint32 opf_python_int(const guint8 *bytes, gsize offset)
{
  guint32 number;
  memcpy(&number, bytes + offset, sizeof number);
  return number;
}
