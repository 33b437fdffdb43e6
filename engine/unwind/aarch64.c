/* AArch64: its registers, and the way out of code without call frame information. */
#include "unwind/walk.h"

#define LINK_REGISTER 30
#define STACK_POINTER 31
/* Pointer authentication signs return addresses in the bits above. */
#define CODE_MASK (((guint64)1 << 48) - 1)

/* The kernel's rt_sigframe: x0 to x30, sp and pc, and later the header of the vector registers. */
#define SIGNAL_REGISTERS_OFFSET 312
#define SIGNAL_VECTORS_OFFSET 592
#define SIGNAL_VECTORS_HEADER 0x0000021046508001

static gboolean follows_call(OpfWalk *walk, guint64 address)
{
  const guint8 *code = opf_walk_code(walk, address - 4, 4);
  guint32 instruction;
  if (!code)
    return FALSE;
  memcpy(&instruction, code, sizeof instruction);
  instruction = GUINT32_FROM_LE(instruction);
  /* BL, and BLR with or without authentication. */
  return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfefff000) == 0xd63f0000;
}

/* The vdso's signal trampoline has no rules, and another machine's vdso is seldom at hand, so the
 * frame is known by its looks. */
static gboolean leave_signal_frame(OpfWalk *walk)
{
  guint64 frame = walk->registers.values[STACK_POINTER], value;

  if (!opf_walk_read(walk, frame + SIGNAL_VECTORS_OFFSET, &value) || value != SIGNAL_VECTORS_HEADER)
    return FALSE;
  for (guint number = 0; number < OPF_N_REGISTERS; number++)
    if (opf_walk_read(walk, frame + SIGNAL_REGISTERS_OFFSET + number * 8, &value))
      opf_walk_set(walk, number, value);
  walk->interrupted = TRUE;
  walk->sp_is_a_guess = FALSE;
  return opf_walk_read(walk, frame + SIGNAL_REGISTERS_OFFSET + OPF_N_REGISTERS * 8,
                       &walk->registers.pc);
}

/* Whether `address` is known to lie in another function than the sampled one, which has no rules.
 */
static gboolean is_elsewhere(OpfWalk *walk, guint64 address)
{
  const OpfCodeRange *range = opf_walk_find_code(walk, address);
  if (!range || !range->table)
    return FALSE;

  guint32 key = opf_unwind_table_key(range->table, address - range->bias);
  if (((const OpfRule *)range->table->rules.data)[key].kind >= OPF_RULE_ROOT)
    return TRUE;
  const OpfSymbol *symbol = opf_unwind_table_symbol(range->table, address - range->bias);
  return symbol && walk->registers.pc - range->bias - symbol->start >= symbol->end - symbol->start;
}

/* Whether the link register leads to a caller that the frame record does not show. Once a function
 * has made a call, the register points back into the function itself. */
static gboolean has_no_record(OpfWalk *walk)
{
  guint64 link = walk->registers.values[LINK_REGISTER] & CODE_MASK, recorded;
  return is_elsewhere(walk, link - 1) &&
         (!opf_walk_read(walk, walk->registers.values[opf_aarch64.fp] + 8, &recorded) ||
          (recorded & CODE_MASK) != link);
}

static gboolean guess(OpfWalk *walk, OpfRuleKind kind)
{
  if (leave_signal_frame(walk))
    return TRUE;
  if (walk->interrupted && opf_walk_knows(walk, LINK_REGISTER) &&
      (kind == OPF_RULE_STUB || has_no_record(walk))) {
    walk->registers.pc = walk->registers.values[LINK_REGISTER] & CODE_MASK;
    walk->interrupted = FALSE;
    return TRUE;
  }
  walk->sp_is_a_guess = TRUE;
  return opf_walk_follow_frame_pointer(walk);
}

const OpfArchitecture opf_aarch64 = {
    .word_size = 8,
    .sp = STACK_POINTER,
    .fp = 29,
    .pc = 32,
    .code_mask = CODE_MASK,
    .perf_pc = 32,
    .from_perf = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
    .guess = guess,
    .follows_call = follows_call,
};
