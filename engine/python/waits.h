/* Tells what a Python thread waits for. Its system call says little: locks, queues and joins are
 * all one kind of futex, and an idle worker of a pool reads a pipe. */
#pragma once

#include "python/rows.h"

typedef struct {
  OpfCauseKind kind;
  const char *name; /* or NULL; valid as long as the waits are */
} OpfPythonWait;

typedef struct OpfPythonWaits OpfPythonWaits;

/* `rows` must outlive it. */
OpfPythonWaits *opf_python_waits_new(OpfPythonRows *rows);
void opf_python_waits_free(OpfPythonWaits *waits);

/* `seen` is what the system call showed. Returns FALSE if the stack has nothing to add to that. */
gboolean opf_python_waits_explain(OpfPythonWaits *waits, const OpfPythonPlace *place,
                                  const OpfPythonStack *stack, OpfCauseKind seen,
                                  OpfPythonWait *wait);
