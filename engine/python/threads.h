/* Finds the states that Python keeps for its threads. Private to engine/python. */
#pragma once

#include "python/memory.h"
#include "python/runtime.h"

typedef struct {
  guint64 address, next;
  guint64 record; /* on the C stack, in the versions that have one */
  guint64 frame;  /* the innermost, or 0 */
  guint32 id;     /* the kernel's, in the process's own namespace */
} OpfPythonThread;

typedef struct OpfPythonThreads OpfPythonThreads;

/* Both must outlive it. */
OpfPythonThreads *opf_python_threads_new(const OpfPythonRuntime *runtime, OpfPythonMemory *memory);
void opf_python_threads_free(OpfPythonThreads *threads);

/* Returns FALSE unless the thread is in Python code. */
gboolean opf_python_threads_find(OpfPythonThreads *threads, guint32 id, guint64 now,
                                 OpfPythonThread *thread);

/* Fills `thread` with the first one that is in Python code and for which `matches` returns TRUE. */
typedef gboolean (*OpfPythonThreadTest)(const OpfPythonThread *thread, gpointer data);
gboolean opf_python_threads_search(OpfPythonThreads *threads, OpfPythonThreadTest matches,
                                   gpointer data, OpfPythonThread *thread);

/* Whether `futex` is a part of a GIL. `holder` is set to the id of the thread that has it, or 0. */
gboolean opf_python_threads_find_gil(OpfPythonThreads *threads, guint64 futex, guint32 *holder);
