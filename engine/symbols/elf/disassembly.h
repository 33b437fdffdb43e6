/* Machine code as instructions, through Capstone. Usable from any thread. */
#pragma once

#include <glib.h>

typedef enum {
  OPF_SYNTAX_INTEL,
  OPF_SYNTAX_ATT, /* differs only on x86 */
} OpfSyntax;

typedef enum {
  OPF_INSTRUCTION_PLAIN,
  OPF_INSTRUCTION_CALL,
  OPF_INSTRUCTION_JUMP,
  OPF_INSTRUCTION_BRANCH, /* a conditional jump */
  OPF_INSTRUCTION_RETURN,
  OPF_INSTRUCTION_UNKNOWN, /* bytes that Capstone cannot decode, shown as ".byte" */
} OpfInstructionKind;

/* The name of a target is that of the outermost location of the OpfCodeLine row at exactly that
 * address. Such a row exists for each target outside the function that has a name. */
typedef struct {
  guint64 address;
  guint64 target; /* of a call or a jump, or OPF_NO_ADDRESS */
  guint32 size;
  OpfInstructionKind kind;
  gboolean through_slot; /* `target` is where the destination is stored, as in "call [rip + 8]" */
  char *mnemonic;
  char *operands;
} OpfInstruction;

/* An array of OpfInstruction that covers all of `code`, which lies at `address`. The array owns
 * the strings. Fails for an ELF `machine` other than x86-64, i386 and AArch64. */
GArray *opf_disassemble(GBytes *code, guint64 address, guint machine, OpfSyntax syntax,
                        GError **error);
