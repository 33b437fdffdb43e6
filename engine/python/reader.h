/* Reads the Python stacks of one process. It is handed a function that reads memory, and knows
 * nothing of processes. One thread at a time uses a reader. */
#pragma once

#include "python/memory.h"
#include "python/names.h"
#include "python/runtime.h"

typedef struct {
  const OpfPythonFunction *function;
  /* An address inside the native frame of the interpreter that runs it, which may run several. It
   * is G_MAXUINT64 where the stack was cut before that was known. */
  guint64 stack_address;
  guint32 line;
} OpfPythonFrame;

typedef enum {
  OPF_PYTHON_STACK_WHOLE, /* without frames if the thread is not in Python code */
  OPF_PYTHON_STACK_CUT,   /* at OPF_MAX_PYTHON_FRAMES */
  OPF_PYTHON_STACK_TORN,  /* it was changing, so it has no frames */
} OpfPythonStackState;

typedef struct OpfPythonStack {
  OpfPythonStackState state;
  gboolean waits_for_gil;
  guint32 awaited; /* the id of the thread that holds the GIL, or that it joins; or 0 */
  guint32 n_frames;
  OpfPythonFrame frames[]; /* the innermost first */
} OpfPythonStack;

typedef struct {
  OpfPythonRead read;
  gpointer data;
  guint32 thread; /* the kernel's id, in the process's own namespace */
  guint64 futex;  /* that the thread sleeps on, or 0 */
  guint64 now;    /* in nanoseconds, and later than in the previous request */
} OpfPythonRequest;

typedef struct OpfPythonReader OpfPythonReader;

/* `runtime` has the address in the process, and is copied. `names` must outlive the reader. */
OpfPythonReader *opf_python_reader_new(const OpfPythonRuntime *runtime, OpfPythonNames *names);
void opf_python_reader_free(OpfPythonReader *reader);

/* Replaces the contents of `bytes` with an OpfPythonStack, and returns that. */
OpfPythonStack *opf_python_reader_read(OpfPythonReader *reader, const OpfPythonRequest *request,
                                       GByteArray *bytes);

static inline gsize opf_python_stack_size(const OpfPythonStack *stack)
{
  return sizeof *stack + stack->n_frames * sizeof *stack->frames;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfPythonReader, opf_python_reader_free)
