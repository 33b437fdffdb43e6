/* One binary's unwinding rules, worked out on first use and cached by address. One thread at a
 * time uses a table. */
#pragma once

#include "symbols/elf/locator.h"
#include "unwind/code/code.h"

typedef struct OpfUnwindTable OpfUnwindTable;

/* Reads nothing yet. `locator` (may be NULL) finds a .debug_frame that was split off. */
OpfUnwindTable *opf_unwind_table_new(OpfBinary *binary, OpfLocator *locator);

/* A table of the same binary for another thread, which may call this while `table` is in use. */
OpfUnwindTable *opf_unwind_table_new_twin(const OpfUnwindTable *table);

/* For the generated code of one process, which `read` gives by run-time addresses. */
OpfUnwindTable *opf_unwind_table_new_generated(OpfReadMemory read, gpointer data);

void opf_unwind_table_free(OpfUnwindTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfUnwindTable, opf_unwind_table_free)
