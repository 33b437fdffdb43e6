#include "symbols/elf/aarch64.h"
#include "unwind/code/effect.h"

#define FRAME_POINTER 29
#define LINK_REGISTER 30
#define STACK_POINTER 31
#define PRESERVED (0x7ffU << 19) /* x19 to x29 */

/* Where an instruction has the numbers of its registers. */
enum {
  RESULT = 0,
  BASE = 5,
  SECOND = 10,
  OTHER = 16
};

/* How a load or a store moves its base. Other values leave it alone. */
enum {
  MOVES_AFTER = 1,
  MOVES_BEFORE = 3
};

static gboolean has_bit(guint32 word, guint bit)
{
  return word >> bit & 1;
}

/* The number 31 is the stack pointer in some places, and in the others a register that reads 0. */
static guint register_or_sp(guint32 word, guint place)
{
  return opf_aarch64_field(word, place, 5);
}

static guint register_or_none(guint32 word, guint place)
{
  guint number = register_or_sp(word, place);
  return number == STACK_POINTER ? OPF_NO_REGISTER : number;
}

static void clobber(OpfEffect *effect, guint number)
{
  effect->clobbered |= number == OPF_NO_REGISTER ? 0 : 1U << number;
}

typedef struct {
  guint n_registers; /* general ones */
  gboolean is_load;
  gboolean is_followed; /* they are whole, and go to or from the base plus `offset` */
  guint movement;
  gint64 offset;
} Transfer;

static void describe_transfer(guint32 word, Transfer transfer, OpfEffect *effect)
{
  guint base = register_or_sp(word, BASE);
  gint64 offset = transfer.movement == MOVES_AFTER ? 0 : transfer.offset;
  /* Moves take effect one by one, so a load into the base comes last. */
  guint first =
      transfer.is_load && transfer.n_registers == 2 && register_or_none(word, RESULT) == base;

  for (guint n = 0; n < transfer.n_registers; n++) {
    guint i = n ^ first, subject = register_or_none(word, i == 0 ? RESULT : SECOND);
    if (transfer.is_followed && subject != OPF_NO_REGISTER)
      opf_effect_add_move(effect, transfer.is_load ? OPF_MOVE_LOAD : OPF_MOVE_STORE, subject, base,
                          offset + (gint64)i * 8);
    else if (transfer.is_load)
      clobber(effect, subject);
  }
  if (transfer.movement == MOVES_AFTER || transfer.movement == MOVES_BEFORE)
    opf_effect_add_move(effect, OPF_MOVE_SET, base, base, transfer.offset);
}

static Transfer transfer_of_pair(guint32 word)
{
  gboolean is_vector = has_bit(word, 26);
  guint size = word >> 30;

  return (Transfer){is_vector ? 0 : 2, has_bit(word, 22), size == 2, opf_aarch64_field(word, 23, 2),
                    opf_aarch64_signed_field(word, 15, 7) * (4 << (is_vector ? size : size / 2))};
}

static Transfer transfer_of_one(guint32 word)
{
  guint size = word >> 30, operation = opf_aarch64_field(word, 22, 2);
  guint form = opf_aarch64_field(word, 10, 2);
  gboolean is_prefetch = size == 3 && operation == 2;
  Transfer transfer = {has_bit(word, 26) ? 0 : 1, operation != 0 && !is_prefetch,
                       size == 3 && operation < 2};

  if (has_bit(word, 24)) {
    transfer.offset = (gint64)opf_aarch64_field(word, 10, 12) * 8;
  } else if (!has_bit(word, 21)) {
    transfer.offset = opf_aarch64_signed_field(word, 12, 9);
    transfer.movement = form;
  } else {
    /* Form 2 adds another register. The rest are atomic or authenticated, and all load. */
    transfer.is_load |= form != 2;
    transfer.is_followed = FALSE;
  }
  return transfer;
}

/* LD1 to LD4 and ST1 to ST4, in the form that moves the base. */
static void describe_vector_list(guint32 word, OpfEffect *effect)
{
  static const guint8 n_vectors[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
  guint base = register_or_sp(word, BASE);

  if (has_bit(word, 24) || register_or_none(word, OTHER) != OPF_NO_REGISTER)
    clobber(effect, base);
  else
    opf_effect_add_move(effect, OPF_MOVE_SET, base, base,
                        (gint64)n_vectors[opf_aarch64_field(word, 12, 4)] *
                            (has_bit(word, 30) ? 16 : 8));
}

static void describe_memory(guint32 word, OpfEffect *effect)
{
  if ((word & 0x38000000) == 0x28000000) {
    describe_transfer(word, transfer_of_pair(word), effect);
  } else if ((word & 0x38000000) == 0x38000000) {
    describe_transfer(word, transfer_of_one(word), effect);
  } else if ((word & 0xbe800000) == 0x0c800000) {
    describe_vector_list(word, effect);
  } else if ((word & 0x3f000000) == 0x08000000) { /* exclusive and ordered; unused places hold 31 */
    clobber(effect, register_or_none(word, OTHER));
    describe_transfer(word, (Transfer){2, has_bit(word, 22)}, effect);
  } else if (((word & 0x3f000000) == 0x18000000 && word >> 30 != 3) || /* from beside the code */
             ((word & 0x3f200000) == 0x19000000 && opf_aarch64_field(word, 22, 2))) { /* LDAPUR */
    clobber(effect, register_or_none(word, RESULT));
  }
}

static void describe_with_constant(guint32 word, OpfEffect *effect)
{
  gboolean is_whole = has_bit(word, 31), is_sum = (word & 0x1f800000) == 0x11000000;
  gboolean is_logical = (word & 0x1f800000) == 0x12000000;
  gboolean reaches_sp = is_sum ? !has_bit(word, 29) : is_logical && (word >> 29 & 3) != 3;
  guint result = reaches_sp ? register_or_sp(word, RESULT) : register_or_none(word, RESULT);
  guint rotation = opf_aarch64_field(word, 16, 6), n_ones = opf_aarch64_field(word, 10, 6) + 1;
  guint64 constant = (guint64)opf_aarch64_field(word, 5, 16) << 16 * opf_aarch64_field(word, 21, 2);

  if (result == OPF_NO_REGISTER)
    return;
  if (is_sum && is_whole)
    opf_effect_add_move(effect, OPF_MOVE_SET, result, register_or_sp(word, BASE),
                        (gint64)opf_aarch64_field(word, 10, 12) * (has_bit(word, 22) ? 4096 : 1) *
                            (has_bit(word, 30) ? -1 : 1));
  else if ((word & 0xffc00000) == 0x92400000 && rotation == n_ones && n_ones > 33 &&
           register_or_none(word, BASE) != OPF_NO_REGISTER) /* AND that clears the low bits */
    opf_effect_add_move(effect, OPF_MOVE_ALIGN, result, register_or_none(word, BASE),
                        (gint64)1 << (64 - n_ones));
  else if ((word & 0x7f800000) == 0x52800000 && constant <= G_MAXINT32) /* MOVZ */
    opf_effect_add_move(effect, OPF_MOVE_SET, result, OPF_NO_REGISTER, (gint64)constant);
  else
    clobber(effect, result);
}

/* ADD, SUB and CMP of two registers. Only the form that can extend one reaches the stack pointer.
 */
static void describe_sum(guint32 word, OpfEffect *effect)
{
  gboolean extends = has_bit(word, 21), subtracts = has_bit(word, 30);
  guint result =
      extends && !has_bit(word, 29) ? register_or_sp(word, RESULT) : register_or_none(word, RESULT);
  guint base = extends ? register_or_sp(word, BASE) : register_or_none(word, BASE);
  guint other = register_or_none(word, OTHER);
  gboolean is_unchanged =
      extends ? opf_aarch64_field(word, 10, 5) == 3 << 3 : opf_aarch64_field(word, 10, 6) == 0;

  if (!has_bit(word, 31) || !is_unchanged || base == OPF_NO_REGISTER || other == OPF_NO_REGISTER) {
    clobber(effect, result);
  } else if (result != OPF_NO_REGISTER) {
    opf_effect_add_move(effect, OPF_MOVE_ADD, result, base, subtracts ? -1 : 1);
    effect->moves[0].other = (guint8)other;
  } else if (subtracts && has_bit(word, 29)) {
    opf_effect_add_move(effect, OPF_MOVE_COMPARE, base, other, 0);
  }
}

static void describe_with_registers(guint32 word, OpfEffect *effect)
{
  guint result = register_or_none(word, RESULT), other = register_or_none(word, OTHER);

  if ((word & 0x1f000000) == 0x0b000000)
    describe_sum(word, effect);
  else if ((word & 0xffe0ffe0) == 0xaa0003e0 && result != OPF_NO_REGISTER) /* MOV */
    opf_effect_add_move(effect, OPF_MOVE_SET, result, other, 0);
  else if ((word & 0x1fe00000) != 0x1a400000) /* CCMP and CCMN have no result */
    clobber(effect, result);
}

/* Among the instructions for vectors, fractions and the system. */
static gboolean writes_general_register(guint32 word)
{
  guint conversion = opf_aarch64_field(word, 16, 3);

  if ((word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000)
    return conversion != 2 && conversion != 3 && conversion != 7;
  return (word & 0xbfe0ec00) == 0x0e002c00 || /* SMOV, UMOV */
         (word & 0xff20e000) == 0x0420e000 || /* CNTD, INCD and their like */
         (word & 0xffe00000) == 0xd5200000;   /* MRS */
}

static void describe_branch(guint32 word, OpfAarch64Branch branch, guint64 address,
                            OpfEffect *effect)
{
  static const OpfFlow flows[] = {[OPF_AARCH64_CALL] = OPF_FLOW_CALL,
                                  [OPF_AARCH64_JUMP] = OPF_FLOW_JUMP,
                                  [OPF_AARCH64_CONDITIONAL] = OPF_FLOW_BRANCH,
                                  [OPF_AARCH64_RETURN] = OPF_FLOW_RETURN};

  effect->flow = (word & 0xff00000f) == 0x54000000   ? OPF_FLOW_BRANCH_IF_EQUAL
                 : (word & 0xff00000f) == 0x54000001 ? OPF_FLOW_BRANCH_IF_UNEQUAL
                                                     : flows[branch.kind];
  if (branch.kind == OPF_AARCH64_CALL)
    effect->clobbered = ~(PRESERVED | 1U << STACK_POINTER);
  if (branch.is_direct) {
    effect->target_kind = OPF_TARGET_DIRECT;
    effect->target = address + (guint64)branch.distance;
  } else if (branch.kind != OPF_AARCH64_RETURN && register_or_sp(word, BASE) / 2 == 16 / 2) {
    /* x16 and x17 are for the stubs that lead from one function to another. */
    effect->target_kind = OPF_TARGET_IN_SLOT;
  }
}

static void describe(const OpfDisassembler *disassembler, const guint8 *after, gsize n_after,
                     OpfEffect *effect)
{
  guint32 word = opf_aarch64_word(disassembler->instruction->bytes);
  OpfAarch64Branch branch = opf_aarch64_branch(word);

  effect->flow = OPF_FLOW_NEXT;
  effect->enters_kernel = (word & 0xffe0001f) == 0xd4000001;
  if (branch.kind != OPF_AARCH64_NO_BRANCH)
    describe_branch(word, branch, disassembler->instruction->address, effect);
  else if (word == 0xd503201f) /* NOP */
    effect->flow = OPF_FLOW_PADDING;
  else if ((word & 0xffe0001f) == 0xd4200000 || (word & 0xffe0001f) == 0xd4400000) /* BRK, HLT */
    effect->flow = OPF_FLOW_STOP;
  else if ((word & 0x0a000000) == 0x08000000)
    describe_memory(word, effect);
  else if ((word & 0x1c000000) == 0x10000000)
    describe_with_constant(word, effect);
  else if ((word & 0x0e000000) == 0x0a000000)
    describe_with_registers(word, effect);
  else if ((word & 0xff20f800) == 0x04205000) /* ADDVL, whose amount only the processor knows */
    clobber(effect, register_or_sp(word, RESULT));
  else if (writes_general_register(word))
    clobber(effect, register_or_none(word, RESULT));
}

const OpfInstructionSet opf_aarch64_instructions = {
    .machine = EM_AARCH64,
    .word_size = 8,
    .sp = STACK_POINTER,
    .fp = FRAME_POINTER,
    .link = LINK_REGISTER,
    .preserved = PRESERVED,
    .describe = describe,
};
