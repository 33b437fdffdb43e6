/* Remembers a process's code objects by their addresses, and notices when an address is used again.
 * Private to engine/python. */
#pragma once

#include "python/memory.h"
#include "python/names.h"

typedef struct {
  const OpfPythonFunction *function;
  GArray *lines; /* see python/line-table.h */
  guint64 n_instructions;
  guint32 first_traceable; /* a frame that is before this instruction is still being set up */
} OpfPythonCode;

typedef struct OpfPythonCodes OpfPythonCodes;

/* All three must outlive it. */
OpfPythonCodes *opf_python_codes_new(const OpfPythonLayout *layout, OpfPythonMemory *memory,
                                     OpfPythonNames *names);
void opf_python_codes_free(OpfPythonCodes *codes);

/* The code object at `address`, valid until the next call; or NULL if none is there. `instruction`
 * is where its frame is. Each check costs the program time, so a function from a file that has long
 * been the same is checked only now and then. */
const OpfPythonCode *opf_python_codes_find(OpfPythonCodes *codes, guint64 address,
                                           guint64 instruction, guint64 now);
