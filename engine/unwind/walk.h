/* The state of one stack being followed, and what differs between machines. Private to
 * engine/unwind. */
#pragma once

#include "base/cursor.h"
#include "base/limits.h"
#include "unwind/rule.h"
#include "unwind/unwind.h"

#define OPF_RECENT_RANGES 4
/* An address this far above the stack pointer is taken to be on no stack at all. */
#define OPF_PLAUSIBLE_STACK_BYTES (64 * OPF_MIB)

typedef struct {
  OpfRegisters registers;
  gboolean interrupted;   /* `pc` is the next instruction to run, and no return address */
  gboolean sp_is_a_guess; /* a frame pointer step on AArch64 gives only a lower bound */
  OpfUnwindEnd end;       /* why the last step failed */

  const guint8 *stack;
  guint64 stack_start;
  gsize stack_size;
  guint word_size;

  const OpfUnwinder *unwinder;
  OpfCodeRange recent[OPF_RECENT_RANGES];
  guint n_found;
} OpfWalk;

struct OpfArchitecture {
  guint word_size;
  guint sp, fp, pc; /* DWARF's numbers */
  guint64 code_mask;
  guint perf_pc;
  guint8 from_perf[OPF_N_REGISTERS]; /* DWARF's number plus one, or 0 */

  /* Steps out of a frame that has no rule: `kind` is OPF_RULE_NONE or OPF_RULE_STUB. */
  gboolean (*guess)(OpfWalk *walk, OpfRuleKind kind);

  /* Whether a file shows a call instruction just before `address`. */
  gboolean (*follows_call)(OpfWalk *walk, guint64 address);
};

extern const OpfArchitecture opf_x86_64, opf_i386, opf_aarch64;

/* Notes why the walk is over, and returns FALSE. */
static inline gboolean opf_walk_end(OpfWalk *walk, OpfUnwindEnd end)
{
  walk->end = end;
  return FALSE;
}

static inline gboolean opf_walk_knows(const OpfWalk *walk, guint64 number)
{
  return number < OPF_N_REGISTERS && (walk->registers.known >> number & 1);
}

static inline void opf_walk_set(OpfWalk *walk, guint number, guint64 value)
{
  walk->registers.values[number] = value;
  walk->registers.known |= 1U << number;
}

/* Whether `address` is in the copy, or might have been in a larger one. */
static inline gboolean opf_walk_may_be_stack(const OpfWalk *walk, guint64 address)
{
  return address - walk->stack_start < OPF_PLAUSIBLE_STACK_BYTES;
}

/* A word of the stack copy. */
static inline gboolean opf_walk_read(OpfWalk *walk, guint64 address, guint64 *value)
{
  guint64 offset = address - walk->stack_start;
  if (G_UNLIKELY(offset >= walk->stack_size || walk->stack_size - offset < walk->word_size))
    return opf_walk_end(walk, opf_walk_may_be_stack(walk, address) ? OPF_UNWIND_OUT_OF_STACK
                                                                   : OPF_UNWIND_LOST);

  if (walk->word_size == 8) {
    memcpy(value, walk->stack + offset, 8);
    *value = GUINT64_FROM_LE(*value);
  } else {
    guint32 half;
    memcpy(&half, walk->stack + offset, 4);
    *value = GUINT32_FROM_LE(half);
  }
  return TRUE;
}

/* The executable mapping at `address`, or NULL. Valid until the next call. */
const OpfCodeRange *opf_walk_find_code(OpfWalk *walk, guint64 address);

/* `size` bytes of machine code at a run-time address, or NULL if no file holds them. */
const guint8 *opf_walk_code(OpfWalk *walk, guint64 address, gsize size);

/* Steps through the saved frame pointer and the return address above it. */
gboolean opf_walk_follow_frame_pointer(OpfWalk *walk);

/* Evaluates a DWARF expression. `cfa` (may be NULL) is pushed first. */
gboolean opf_walk_evaluate(OpfWalk *walk, OpfCursor expression, const guint64 *cfa,
                           guint64 *result);
