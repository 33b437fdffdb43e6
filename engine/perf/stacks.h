/* Turns a sample's call chain, branch records or stack copy into a stack of the profile. Private
 * to engine/perf. */
#pragma once

#include "perf/images.h"
#include "perf/python-stacks.h"
#include "perf/tasks.h"

typedef struct OpfStacks OpfStacks;

/* All must outlive it. `pythons` may be NULL. */
OpfStacks *opf_stacks_new(OpfBuilder *builder, const OpfPerfHost *host, OpfImages *images,
                          OpfTasks *tasks, OpfPythonProcesses *pythons);
void opf_stacks_free(OpfStacks *stacks);

/* `process` may be NULL. Returns OPF_NONE for a sample without any address. */
OpfStackId opf_stacks_add(OpfStacks *stacks, OpfLiveProcess *process, const OpfPerfRecord *record);

/* As opf_perf_session_unwind_place(). */
OpfStackId opf_stacks_add_place(OpfStacks *stacks, OpfLiveProcess *process,
                                const OpfPerfPlace *place, guint64 *stack_end);

/* Takes the MMAP record of a file's code. */
void opf_stacks_add_code(OpfStacks *stacks, OpfLiveProcess *process, const OpfPerfRecord *mapped);

/* NULL without `pythons`. */
OpfPythonStacks *opf_stacks_python(OpfStacks *stacks);

/* As opf_perf_session_due(). */
guint64 opf_stacks_due(const OpfStacks *stacks);

/* As in OpfPerfTotals. */
guint64 opf_stacks_count_scouted(const OpfStacks *stacks);
