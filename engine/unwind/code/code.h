/* The machine code of a binary or of a running JIT, and what is known of its functions' bounds.
 * Addresses are the file's own. One thread at a time uses it. */
#pragma once

#include "symbols/elf/frame-index.h"
#include "symbols/elf/linkage.h"
#include "symbols/elf/symbol-table.h"
#include "unwind/code/effect.h"

/* Returns the bytes at `address` and sets `size`, or returns NULL. It gives at least a whole
 * instruction or aligned word where there is one. The bytes are valid until the next call. */
typedef const guint8 *(*OpfReadMemory)(guint64 address, gsize *size, gpointer data);

typedef struct OpfMachineCode OpfMachineCode;

/* `binary` and `frames` must outlive it. Reads nothing yet. */
OpfMachineCode *opf_machine_code_new(OpfBinary *binary, OpfFrameIndex *frames);
OpfMachineCode *opf_machine_code_new_generated(OpfReadMemory read, gpointer data);
void opf_machine_code_free(OpfMachineCode *code);

/* `size` bytes, up to the length of an instruction, or NULL. Valid until the next call. */
const guint8 *opf_machine_code_bytes(OpfMachineCode *code, guint64 address, gsize size);

OpfEffect opf_machine_code_effect(OpfMachineCode *code, const OpfInstructionSet *set,
                                  guint64 address);

/* The symbol that covers `address`, or NULL. */
const OpfSymbol *opf_machine_code_symbol(OpfMachineCode *code, guint64 address);

/* The bounds of the function, or of its part, that the tables or a symbol give. */
gboolean opf_machine_code_bounds(OpfMachineCode *code, guint64 address, OpfRange *bounds);

/* Whether the instruction after a call can be reached from it: no function ends in between. */
gboolean opf_machine_code_continues(OpfMachineCode *code, guint64 call, guint64 next);

/* For code without bounds: the nearest address, up to `address`, that something seems to call or
 * point at. */
gboolean opf_machine_code_guess_entry(OpfMachineCode *code, guint64 address, guint64 *entry);

/* The return addresses of the calls that lead to `entry` (0 for none), or through the PLT to a
 * function of one of `names`. Only for AArch64. The caller frees the array of guint64. */
GArray *opf_machine_code_find_calls(OpfMachineCode *code, guint64 entry, GPtrArray *names);

/* A new array of all names of the function at `address`, which stay the code's. */
GPtrArray *opf_machine_code_names(OpfMachineCode *code, guint64 address);

/* Whether `address` lies in a PLT. */
gboolean opf_machine_code_is_stub(const OpfMachineCode *code, guint64 address);

/* The slot of the global offset table at `address`, or that of the PLT stub there; or NULL. */
const OpfSlot *opf_machine_code_slot(OpfMachineCode *code, guint64 address);
