/* Tells whether a program or a library holds CPython. */
#pragma once

#include "python/layout.h"
#include "symbols/elf/binary.h"

typedef enum {
  OPF_PYTHON_ABSENT,
  OPF_PYTHON_UNREADABLE, /* another version, a 32-bit build, or one without a GIL */
  OPF_PYTHON_READABLE,
} OpfPythonPresence;

typedef struct {
  OpfPythonLayout layout;
  guint64 address; /* of _PyRuntime */
} OpfPythonRuntime;

/* Fills `runtime` if it is readable, with the address that the file itself uses. */
OpfPythonPresence opf_python_runtime_find(OpfBinary *binary, OpfPythonRuntime *runtime);

/* Whether a file's name is that of the interpreter's own program or library. */
gboolean opf_python_names_interpreter(const char *name);
