/* A library for Python to load. It holds Opflame's offsets against that Python's own headers, and
 * lets a script at the decoder of line tables. */
#define Py_BUILD_CORE
#include <Python.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "python/layout.h"
#include "python/line-table.h"

#define CHECK(condition)                                                                           \
  if (!(condition))                                                                                \
  return #condition
#define CHECK_OFFSET(ours, type, member) CHECK((ours) == offsetof(type, member))

/* Returns what is wrong, or NULL. */
const char *check_layout(void)
{
  OpfPythonLayout layout;

  CHECK(opf_python_layout_init(&layout, Py_Version, (guint8 *)&_PyRuntime, sizeof _PyRuntime));
  CHECK_OFFSET(OPF_PY_OBJECT_TYPE, PyObject, ob_type);
  CHECK_OFFSET(OPF_PY_OBJECT_LENGTH, PyVarObject, ob_size);
  CHECK_OFFSET(OPF_PY_OBJECT_LENGTH, PyASCIIObject, length);
  CHECK_OFFSET(OPF_PY_TYPE_NAME, PyTypeObject, tp_name);
  CHECK_OFFSET(OPF_PY_BYTES_DATA, PyBytesObject, ob_sval);
  CHECK_OFFSET(OPF_PY_STRING_STATE, PyASCIIObject, state);
  CHECK(layout.ascii_data == sizeof(PyASCIIObject));
  CHECK(layout.string_data == sizeof(PyCompactUnicodeObject));
  CHECK_OFFSET(layout.runtime_interpreters, _PyRuntimeState, interpreters.head);
  CHECK_OFFSET(layout.interpreter_next, PyInterpreterState, next);
  CHECK_OFFSET(layout.interpreter_threads, PyInterpreterState, threads.head);
  CHECK_OFFSET(OPF_PY_THREAD_NEXT, PyThreadState, next);
  CHECK_OFFSET(layout.thread_native_id, PyThreadState, native_thread_id);
  CHECK_OFFSET(layout.frame_previous, _PyInterpreterFrame, previous);
  CHECK_OFFSET(layout.frame_owner, _PyInterpreterFrame, owner);
  CHECK_OFFSET(layout.frame_locals, _PyInterpreterFrame, localsplus);
  CHECK((int)OPF_PY_FRAME_OWNED_BY_GENERATOR == FRAME_OWNED_BY_GENERATOR);
  CHECK_OFFSET(OPF_PY_CODE_FILE, PyCodeObject, co_filename);
  CHECK_OFFSET(OPF_PY_CODE_NAME, PyCodeObject, co_qualname);
  CHECK_OFFSET(OPF_PY_CODE_LINE_TABLE, PyCodeObject, co_linetable);
  CHECK_OFFSET(layout.code_first_line, PyCodeObject, co_firstlineno);
  CHECK_OFFSET(layout.code_first_traceable, PyCodeObject, _co_firsttraceable);
  CHECK_OFFSET(layout.code_instructions, PyCodeObject, co_code_adaptive);
  CHECK_OFFSET(OPF_PY_GIL_HOLDER, struct _gil_runtime_state, last_holder);
  CHECK_OFFSET(OPF_PY_GIL_LOCKED, struct _gil_runtime_state, locked);
  CHECK(OPF_PY_GIL_BYTES <= sizeof(struct _gil_runtime_state));
  CHECK(OPF_PY_GIL_BYTES > offsetof(struct _gil_runtime_state, switch_mutex));
#if PY_MINOR_VERSION == 11
  CHECK_OFFSET(layout.runtime_gil, _PyRuntimeState, ceval.gil);
  CHECK_OFFSET(layout.frame_is_entry, _PyInterpreterFrame, is_entry);
#else
  CHECK_OFFSET(layout.interpreter_gil, PyInterpreterState, ceval.gil);
  CHECK((int)OPF_PY_FRAME_OWNED_BY_INTERPRETER == FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
#if PY_MINOR_VERSION <= 12
  CHECK_OFFSET(layout.thread_frame, PyThreadState, cframe);
  CHECK_OFFSET(layout.record_frame, _PyCFrame, current_frame);
  CHECK_OFFSET(layout.record_previous, _PyCFrame, previous);
  CHECK_OFFSET(layout.frame_code, _PyInterpreterFrame, f_code);
  CHECK_OFFSET(OPF_PY_FRAME_INSTRUCTION, _PyInterpreterFrame, prev_instr);
#else
  CHECK_OFFSET(layout.thread_frame, PyThreadState, current_frame);
  CHECK_OFFSET(layout.frame_code, _PyInterpreterFrame, f_executable);
  CHECK_OFFSET(OPF_PY_FRAME_INSTRUCTION, _PyInterpreterFrame, instr_ptr);
#endif
  return NULL;
}

/* Fills in the line of each instruction. */
void find_lines(const guint8 *table, int size, int first_line, int *lines, int n_instructions)
{
  g_autoptr(GArray) ranges = opf_python_lines_decode(table, size, first_line);

  for (int i = 0; i < n_instructions; i++)
    lines[i] = opf_python_line_at(ranges, i);
}
