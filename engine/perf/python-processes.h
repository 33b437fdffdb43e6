/* Knows which recorded processes run Python, and reads their threads' stacks. */
#pragma once

#include "perf/host.h"
#include "python/rows.h"

typedef struct OpfPythonProcesses OpfPythonProcesses;

/* The interpreter in a process. */
typedef struct {
  OpfPythonPlace place;
  const char *path; /* of the file that holds it */
} OpfPythonInterpreter;

/* Any thread may call this one, for a thread that stands still. `futex` is the address that it
 * sleeps on, or 0. Returns NULL unless the process runs Python. The caller frees with g_free().
 * `awaited` is a tid of this system. */
OpfPythonStack *opf_python_processes_read(OpfPythonProcesses *processes, guint32 pid, guint32 tid,
                                          guint64 futex);

/* The rest is for the session's thread. */

/* The host must have read_memory() and readings. Both must outlive the processes. */
OpfPythonProcesses *opf_python_processes_new(OpfBuilder *builder, const OpfPerfHost *host);
void opf_python_processes_free(OpfPythonProcesses *processes);

/* `bias` is as in opf_binary_mapping_bias(). */
void opf_python_processes_map(OpfPythonProcesses *processes, guint32 pid, OpfBinary *binary,
                              guint64 bias);

/* Takes the FORK record of a process or a thread. */
void opf_python_processes_fork(OpfPythonProcesses *processes, const OpfPerfRecord *record);

/* The process has ended, or executes another program. */
void opf_python_processes_forget(OpfPythonProcesses *processes, guint32 pid);

/* NULL unless the process runs a Python that can be read. */
const OpfPythonInterpreter *opf_python_processes_find(const OpfPythonProcesses *processes,
                                                      guint32 pid);

/* Likewise. */
const OpfPythonLayout *opf_python_processes_layout(const OpfPythonProcesses *processes,
                                                   guint32 pid);

/* Notes a stack of any other process. One that runs Python after all gets a warning. */
void opf_python_processes_go_without(OpfPythonProcesses *processes, guint32 pid);

/* What was read at a sample, or NULL. `is_proven` is as in perf/readings.h. */
const OpfPythonStack *opf_python_processes_at_sample(const OpfPythonProcesses *processes,
                                                     const OpfPerfRecord *sample,
                                                     gboolean *is_proven);
