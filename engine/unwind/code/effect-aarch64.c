#include "unwind/code/effect.h"

#define FRAME_POINTER 29
#define LINK_REGISTER 30
#define STACK_POINTER 31
#define PRESERVED (0x7ffU << 19) /* x19 to x29 */

static guint whole_number_of(guint name)
{
  return name >= ARM64_REG_X0 && name <= ARM64_REG_X28 ? name - ARM64_REG_X0
         : name == ARM64_REG_X29                       ? FRAME_POINTER
         : name == ARM64_REG_X30                       ? LINK_REGISTER
         : name == ARM64_REG_SP                        ? STACK_POINTER
                                                       : OPF_NO_REGISTER;
}

static guint whole_register(const cs_arm64_op *operand)
{
  return operand->type == ARM64_OP_REG ? whole_number_of(operand->reg) : OPF_NO_REGISTER;
}

static guint any_register(const cs_arm64_op *operand)
{
  gboolean is_half = operand->type == ARM64_OP_REG && operand->reg >= ARM64_REG_W0 &&
                     operand->reg <= ARM64_REG_W30;
  return is_half ? operand->reg - ARM64_REG_W0 : whole_register(operand);
}

static void clobber(OpfEffect *effect, const cs_arm64_op *operand)
{
  guint number = any_register(operand);
  effect->clobbered |= number == OPF_NO_REGISTER ? 0 : 1U << number;
}

static gint64 immediate_of(const cs_arm64_op *operand)
{
  guint shift = operand->shift.type == ARM64_SFT_LSL ? operand->shift.value % 64 : 0;
  return (gint64)((guint64)operand->imm << shift);
}

/* A load or a store of one register or a pair, which may move its base before or after. */
static void describe_transfer(const cs_insn *instruction, guint n_registers, OpfEffect *effect)
{
  const cs_arm64 *arm = &instruction->detail->arm64;
  const cs_arm64_op *memory = &arm->operands[n_registers];
  gboolean is_load = instruction->mnemonic[0] == 'l';
  guint id = instruction->id;
  gboolean is_plain = id == ARM64_INS_LDR || id == ARM64_INS_LDUR || id == ARM64_INS_LDP ||
                      id == ARM64_INS_STR || id == ARM64_INS_STUR || id == ARM64_INS_STP;
  guint base =
      memory->mem.index == ARM64_REG_INVALID ? whole_number_of(memory->mem.base) : OPF_NO_REGISTER;

  for (guint i = 0; i < n_registers; i++) {
    guint subject = whole_register(&arm->operands[i]);
    if (is_plain && i < 2 && base != OPF_NO_REGISTER && subject != OPF_NO_REGISTER &&
        !(is_load && subject == base))
      opf_effect_add_move(effect, is_load ? OPF_MOVE_LOAD : OPF_MOVE_STORE, subject, base,
                          (gint64)memory->mem.disp + (gint64)i * 8);
    else if (is_load)
      clobber(effect, &arm->operands[i]);
  }
  if (!arm->writeback || base == OPF_NO_REGISTER)
    return;
  if (arm->op_count == n_registers + 1)
    opf_effect_add_move(effect, OPF_MOVE_SET, base, base, memory->mem.disp);
  else if (memory[1].type == ARM64_OP_IMM)
    opf_effect_add_move(effect, OPF_MOVE_SET, base, base, memory[1].imm);
  else
    effect->clobbered |= 1U << base;
}

static gboolean describe_sum(const cs_arm64_op *last, guint subject, guint base, int sign,
                             OpfEffect *effect)
{
  if (last->type == ARM64_OP_IMM) {
    opf_effect_add_move(effect, OPF_MOVE_SET, subject, base, sign * immediate_of(last));
    return TRUE;
  }
  if (whole_register(last) == OPF_NO_REGISTER || last->shift.value != 0)
    return FALSE;
  opf_effect_add_move(effect, OPF_MOVE_ADD, subject, base, sign);
  effect->moves[0].other = (guint8)whole_register(last);
  return TRUE;
}

/* Returns FALSE for an instruction whose result is not followed. */
static gboolean describe_arithmetic(const cs_insn *instruction, OpfEffect *effect)
{
  const cs_arm64 *arm = &instruction->detail->arm64;
  const cs_arm64_op *last = &arm->operands[arm->op_count - 1];
  guint id = instruction->id, subject = whole_register(&arm->operands[0]);
  guint base = whole_register(&arm->operands[1]);

  if ((id == ARM64_INS_MOV || id == ARM64_INS_MOVZ) && last->type == ARM64_OP_IMM &&
      any_register(arm->operands) != OPF_NO_REGISTER && (guint64)immediate_of(last) <= G_MAXINT32) {
    opf_effect_add_move(effect, OPF_MOVE_SET, any_register(arm->operands), OPF_NO_REGISTER,
                        immediate_of(last));
    return TRUE;
  }
  if (subject == OPF_NO_REGISTER || base == OPF_NO_REGISTER)
    return id == ARM64_INS_CMP;
  if (id == ARM64_INS_ADD || id == ARM64_INS_SUB)
    return describe_sum(last, subject, base, id == ARM64_INS_ADD ? 1 : -1, effect);

  if (id == ARM64_INS_MOV || id == ARM64_INS_CMP)
    opf_effect_add_move(effect, id == ARM64_INS_MOV ? OPF_MOVE_SET : OPF_MOVE_COMPARE, subject,
                        base, 0);
  else if (id == ARM64_INS_AND && last->type == ARM64_OP_IMM && last->imm < 0 &&
           last->imm > G_MININT32)
    opf_effect_add_move(effect, OPF_MOVE_ALIGN, subject, base, -last->imm);
  return effect->n_moves > 0;
}

static OpfFlow flow_of(const cs_insn *instruction)
{
  arm64_cc condition = instruction->detail->arm64.cc;

  switch (instruction->id) {
  case ARM64_INS_NOP:
    return OPF_FLOW_PADDING;
  case ARM64_INS_BL:
  case ARM64_INS_BLR:
    return OPF_FLOW_CALL;
  case ARM64_INS_B:
  case ARM64_INS_BR:
    return condition == ARM64_CC_EQ             ? OPF_FLOW_BRANCH_IF_EQUAL
           : condition == ARM64_CC_NE           ? OPF_FLOW_BRANCH_IF_UNEQUAL
           : strchr(instruction->mnemonic, '.') ? OPF_FLOW_BRANCH
                                                : OPF_FLOW_JUMP;
  case ARM64_INS_CBZ:
  case ARM64_INS_CBNZ:
  case ARM64_INS_TBZ:
  case ARM64_INS_TBNZ:
    return OPF_FLOW_BRANCH;
  case ARM64_INS_RET:
    return OPF_FLOW_RETURN;
  case ARM64_INS_BRK:
  case ARM64_INS_HLT:
    return OPF_FLOW_STOP;
  default:
    return OPF_FLOW_NEXT;
  }
}

static void describe_target(const cs_arm64_op *last, OpfEffect *effect)
{
  if (last->type == ARM64_OP_IMM) {
    effect->target_kind = OPF_TARGET_DIRECT;
    effect->target = (guint64)last->imm;
  } else if (last->reg == ARM64_REG_X16 || last->reg == ARM64_REG_X17) {
    /* These two are for the stubs that lead from one function to another. */
    effect->target_kind = OPF_TARGET_IN_SLOT;
  }
}

static void describe(const OpfDisassembler *disassembler, const guint8 *after, gsize n_after,
                     OpfEffect *effect)
{
  const cs_insn *instruction = disassembler->instruction;
  const cs_arm64 *arm = &instruction->detail->arm64;
  guint n_registers = 0;

  effect->flow = flow_of(instruction);
  effect->enters_kernel = instruction->id == ARM64_INS_SVC;
  if (effect->flow == OPF_FLOW_CALL)
    effect->clobbered = ~(PRESERVED | 1U << STACK_POINTER);
  if (arm->op_count == 0 || effect->flow == OPF_FLOW_RETURN)
    return;
  while (n_registers < arm->op_count && arm->operands[n_registers].type != ARM64_OP_MEM)
    n_registers++;

  if (effect->flow >= OPF_FLOW_CALL)
    describe_target(&arm->operands[arm->op_count - 1], effect);
  else if (n_registers < arm->op_count)
    describe_transfer(instruction, n_registers, effect);
  else if (arm->op_count == 1 || !describe_arithmetic(instruction, effect))
    clobber(effect, arm->operands);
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
