/* One binary's unwinding rules, worked out on first use and cached by address. One thread at a
 * time uses a table. Tables are cheap, so give each thread its own: they share the binary's index.
 */
#pragma once

#include "symbols/elf/locator.h"
#include "unwind/code/code.h"

typedef struct OpfUnwindTable OpfUnwindTable;

/* Reads nothing yet. `locator` (may be NULL) finds a .debug_frame that was split off. */
OpfUnwindTable *opf_unwind_table_new(OpfBinary *binary, OpfLocator *locator);

/* For the generated code of one process, which `read` gives by run-time addresses. */
OpfUnwindTable *opf_unwind_table_new_generated(OpfReadMemory read, gpointer data);

void opf_unwind_table_free(OpfUnwindTable *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfUnwindTable, opf_unwind_table_free)
