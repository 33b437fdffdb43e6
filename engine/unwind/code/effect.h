/* What one instruction does to the general registers and to the flow of control, in the few terms
 * that matter for finding a frame. Registers have DWARF's numbers. */
#pragma once

#include <elf.h>

#include "symbols/elf/disassembler.h"

#define OPF_NO_REGISTER 0xff
#define OPF_MOST_MOVES 3

typedef enum {
  OPF_MOVE_SET,     /* subject = base + amount; without a base, a constant */
  OPF_MOVE_LOAD,    /* subject = the word at base + amount */
  OPF_MOVE_STORE,   /* the word at base + amount = subject, or something unknown without one */
  OPF_MOVE_ADD,     /* subject = base + amount * other */
  OPF_MOVE_ALIGN,   /* subject = base, rounded down to a multiple of amount */
  OPF_MOVE_COMPARE, /* subject with base */
} OpfMoveKind;

typedef struct {
  guint8 kind; /* OpfMoveKind */
  guint8 subject, base, other;
  gint32 amount;
} OpfMove;

typedef enum {
  OPF_FLOW_STOP, /* a trap, or bytes that are no instruction */
  OPF_FLOW_NEXT,
  OPF_FLOW_PADDING, /* the same, from an instruction that does nothing */
  OPF_FLOW_CALL,
  OPF_FLOW_JUMP,
  OPF_FLOW_BRANCH,
  OPF_FLOW_BRANCH_IF_EQUAL,
  OPF_FLOW_BRANCH_IF_UNEQUAL,
  OPF_FLOW_RETURN,
} OpfFlow;

typedef enum {
  OPF_TARGET_COMPUTED,
  OPF_TARGET_DIRECT,
  OPF_TARGET_IN_SLOT, /* stored at a fixed address, as that of a library's function is */
} OpfTargetKind;

typedef struct {
  guint64 target;    /* of a call or a jump; or its slot, which is 0 if that is not known */
  guint32 clobbered; /* a bit for each register that holds something unknown after the moves */
  guint8 size;
  guint8 flow;        /* OpfFlow */
  guint8 target_kind; /* OpfTargetKind */
  guint8 enters_kernel;
  guint8 n_moves;
  OpfMove moves[OPF_MOST_MOVES];
} OpfEffect;

static inline void opf_effect_add_move(OpfEffect *effect, OpfMoveKind kind, guint subject,
                                       guint base, gint64 amount)
{
  effect->moves[effect->n_moves++] =
      (OpfMove){kind, (guint8)subject, (guint8)base, OPF_NO_REGISTER, (gint32)amount};
}

/* A machine's instructions, and how its functions call each other. */
typedef struct {
  guint machine; /* ELF's */
  guint word_size;
  guint sp, fp;
  guint link;           /* the number under which call frame information has the return address */
  gboolean call_pushes; /* the return address; otherwise it is left in `link` */
  guint32 preserved;    /* the registers that a function hands back unchanged, without `sp` */

  /* Fills in `effect` for the instruction that `disassembler` has just read. `after` is the code
   * that follows it. */
  void (*describe)(const OpfDisassembler *disassembler, const guint8 *after, gsize n_after,
                   OpfEffect *effect);
} OpfInstructionSet;

extern const OpfInstructionSet opf_x86_64_instructions, opf_i386_instructions,
    opf_aarch64_instructions;

/* For ELF's `machine`, or NULL. */
static inline const OpfInstructionSet *opf_instruction_set(guint machine)
{
  return machine == EM_X86_64    ? &opf_x86_64_instructions
         : machine == EM_386     ? &opf_i386_instructions
         : machine == EM_AARCH64 ? &opf_aarch64_instructions
                                 : NULL;
}
