/* AArch64: its registers, its calls, and the code that is known by its looks. */
#include "symbols/elf/aarch64.h"
#include "unwind/walk.h"

#define LINK_REGISTER 30
#define STACK_POINTER 31
#define USUAL_ADDRESS_BITS 48

/* The kernel's rt_sigframe: x0 to x30, sp and pc, and later the header of the vector registers. */
#define SIGNAL_REGISTERS_OFFSET 312
#define SIGNAL_VECTORS_OFFSET 592
#define SIGNAL_VECTORS_HEADER 0x0000021046508001

/* The number of a system call goes to x8, and then the call is made. */
#define SIGNAL_RETURN "\x68\x11\x80\xd2\x01\x00\x00\xd4"
#define THREAD_EXIT "\xa8\x0b\x80\xd2\x01\x00\x00\xd4"

static guint64 low_bits(guint64 word, guint n_bits)
{
  return word & (((guint64)1 << n_bits) - 1);
}

/* Pointer authentication signs a return address in the bits that addresses leave free. How many
 * those are is a choice of the kernel's build that no sample tells, so it is the number that leaves
 * an address in code. The stack pointer rules out those that are too small. */
static guint64 strip(OpfWalk *walk, guint64 word)
{
  static const guint8 address_bits[] = {USUAL_ADDRESS_BITS, 47, 42, 39, 36, 52};

  for (gsize i = 0; word >> 36 != 0 && i < G_N_ELEMENTS(address_bits); i++)
    if (walk->stack_start >> address_bits[i] == 0 &&
        opf_walk_find_code(walk, low_bits(word, address_bits[i]) - 1))
      return low_bits(word, address_bits[i]);
  return low_bits(word, USUAL_ADDRESS_BITS);
}

static OpfCall call_before(OpfWalk *walk, guint64 address)
{
  const guint8 *code = opf_walk_code(walk, address - 4, 4);
  if (!code)
    return (OpfCall){OPF_CALL_UNREADABLE};

  OpfAarch64Branch branch = opf_aarch64_branch(opf_aarch64_word(code));
  if (branch.kind != OPF_AARCH64_CALL)
    return (OpfCall){OPF_CALL_NONE};
  return branch.is_direct ? (OpfCall){OPF_CALL_DIRECT, address - 4 + (guint64)branch.distance}
                          : (OpfCall){OPF_CALL_COMPUTED};
}

static gboolean is_signal_return(OpfWalk *walk, guint64 address)
{
  return opf_walk_code_is(walk, address, SIGNAL_RETURN, sizeof SIGNAL_RETURN - 1);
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
  if (!range || !opf_code_range_has_file(range))
    return FALSE;

  if (opf_unwind_table_rule(range->table, address - range->bias)->kind >= OPF_RULE_ROOT)
    return TRUE;
  const OpfSymbol *symbol = opf_machine_code_symbol(range->table->code, address - range->bias);
  return symbol && walk->registers.pc - range->bias - symbol->start >= symbol->end - symbol->start;
}

/* Whether the link register leads to a caller that the frame record does not show. Once a function
 * has made a call, the register points back into the function itself. */
static gboolean has_no_record(OpfWalk *walk)
{
  guint64 link = strip(walk, walk->registers.values[LINK_REGISTER]), recorded;
  return is_elsewhere(walk, link - 1) &&
         (!opf_walk_read(walk, walk->registers.values[opf_aarch64_instructions.fp] + 8,
                         &recorded) ||
          strip(walk, recorded) != link);
}

static gboolean return_through_link(OpfWalk *walk)
{
  if (!walk->interrupted || !opf_walk_knows(walk, LINK_REGISTER))
    return FALSE;
  walk->registers.pc = strip(walk, walk->registers.values[LINK_REGISTER]);
  walk->interrupted = FALSE;
  return TRUE;
}

static gboolean leave_known_code(OpfWalk *walk, OpfRuleKind kind)
{
  if (kind == OPF_RULE_STUB)
    return return_through_link(walk);
  /* musl ends a thread as soon as its function returns. */
  if (!walk->interrupted &&
      opf_walk_code_is(walk, walk->registers.pc, THREAD_EXIT, sizeof THREAD_EXIT - 1))
    return opf_walk_end(walk, OPF_UNWIND_ROOT);
  return leave_signal_frame(walk);
}

static gboolean leave_frameless(OpfWalk *walk)
{
  return has_no_record(walk) && return_through_link(walk);
}

const OpfArchitecture opf_aarch64 = {
    .instructions = &opf_aarch64_instructions,
    .pc = 32,
    .code_mask = G_MAXUINT64,
    .perf_pc = 32,
    .from_perf = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
    .leave_known_code = leave_known_code,
    .leave_frameless = leave_frameless,
    .call_before = call_before,
    .is_signal_return = is_signal_return,
    .strip = strip,
};
