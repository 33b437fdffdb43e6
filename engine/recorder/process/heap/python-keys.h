/* The Python stacks of one process's allocations: the recorder's side of preload/python.h. */
#pragma once

#include "perf/python-processes.h"
#include "preload/protocol.h"

typedef struct OpfPythonKeys OpfPythonKeys;

/* Both must outlive it. */
OpfPythonKeys *opf_python_keys_new(OpfPythonProcesses *pythons, OpfHeapHeader *shared);
void opf_python_keys_free(OpfPythonKeys *keys);

/* The Python stack of a record, valid until the next call; or NULL if the process runs no Python.
 */
const OpfPythonStack *opf_python_keys_find(OpfPythonKeys *keys, const OpfHeapRecord *record);
