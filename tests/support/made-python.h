/* The memory of a Python process that never ran, laid out as a given version would. */
#pragma once

#include "python/reader.h"

#define OPF_MADE_PYTHON_BASE 0x100000
#define OPF_MADE_PYTHON_VERSIONS 4

typedef struct {
  OpfPythonRuntime runtime;
  GByteArray *memory; /* from OPF_MADE_PYTHON_BASE up */
  guint64 interpreter, gil, code_type;
  gsize n_bytes_read;
} OpfMadePython;

/* `version` counts from 0 for 3.11. */
OpfMadePython *opf_made_python_new(guint version);
void opf_made_python_free(OpfMadePython *python);

/* An OpfPythonRead, whose `data` is an OpfMadePython. */
gsize opf_made_python_read(guint64 address, void *bytes, gsize size, gpointer data);

void opf_made_python_set(OpfMadePython *python, guint64 address, guint64 value, gsize size);
guint64 opf_made_python_get(const OpfMadePython *python, guint64 address);

/* A function with one instruction on each of the 16 lines from `line` on. */
guint64 opf_made_python_code(OpfMadePython *python, const char *name, const char *path, guint line);

/* The state of a new thread, without frames. */
guint64 opf_made_python_thread(OpfMadePython *python, guint32 id);

/* Has a thread's next frames run by a new call of the interpreter. Returns its place on the C
 * stack.
 */
guint64 opf_made_python_enter(OpfMadePython *python, guint64 thread);

/* Adds a frame, and returns it. */
guint64 opf_made_python_call(OpfMadePython *python, guint64 thread, guint64 code,
                             guint instruction);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfMadePython, opf_made_python_free)
