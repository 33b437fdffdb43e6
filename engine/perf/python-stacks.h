/* Puts Python's frames among the native ones of a draft, in their true order. Private to
 * engine/perf. */
#pragma once

#include "perf/draft.h"
#include "perf/python-processes.h"
#include "python/waits.h"

typedef struct OpfPythonStacks OpfPythonStacks;

/* Both must outlive it. */
OpfPythonStacks *opf_python_stacks_new(OpfDraft *draft, OpfPythonProcesses *processes);
void opf_python_stacks_free(OpfPythonStacks *stacks);

/* These two do nothing unless the draft's process runs Python. */

/* For a sample, whose reading may be late or missing. */
void opf_python_stacks_merge_sample(OpfPythonStacks *stacks, const OpfPerfRecord *sample);

/* For a stack that was read while the thread stood still. It may be NULL. */
void opf_python_stacks_merge(OpfPythonStacks *stacks, const OpfPythonStack *stack);

/* As opf_python_waits_explain(). */
gboolean opf_python_stacks_explain_wait(OpfPythonStacks *stacks, guint32 pid,
                                        const OpfPythonStack *stack, OpfCauseKind seen,
                                        OpfPythonWait *wait);
