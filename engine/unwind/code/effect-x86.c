#include "unwind/code/effect.h"

/* Each register's names, by DWARF's numbers for x86-64: whole, then its parts. */
static const guint16 register_names[][5] = {
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
    {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
    {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
    {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
    {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
    {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
    {X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
    {X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
    {X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B},
    {X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B},
    {X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B},
    {X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B},
};
static const guint8 numbers_of_i386[] = {0, 2, 1, 3, 6, 7, 5, 4};

#define ACCUMULATOR 0
#define SUBTRACT_RAX_FROM_RSP "\x48\x29\xc4"

typedef struct {
  const OpfInstructionSet *set;
  const cs_insn *instruction;
  const cs_x86_op *first, *second;
  OpfEffect *effect;
} Reading;

static guint number_of(const Reading *reading, guint name)
{
  gboolean is_i386 = reading->set->word_size == 4;
  guint count = is_i386 ? G_N_ELEMENTS(numbers_of_i386) : G_N_ELEMENTS(register_names);

  for (guint number = 0; number < count && name != X86_REG_INVALID; number++)
    for (gsize i = 0; i < G_N_ELEMENTS(*register_names); i++)
      if (register_names[number][i] == name)
        return is_i386 ? numbers_of_i386[number] : number;
  return OPF_NO_REGISTER;
}

static guint whole_register(const Reading *reading, const cs_x86_op *operand)
{
  return operand->type == X86_OP_REG && operand->size == reading->set->word_size
             ? number_of(reading, operand->reg)
             : OPF_NO_REGISTER;
}

/* The register of an address that is just that register and a displacement. */
static guint base_register(const Reading *reading, const cs_x86_op *operand)
{
  return operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
                 operand->mem.segment == X86_REG_INVALID
             ? number_of(reading, operand->mem.base)
             : OPF_NO_REGISTER;
}

/* Adds the move if its two registers are ones that are followed. */
static gboolean add_move(const Reading *reading, OpfMoveKind kind, guint subject, guint base,
                         gint64 amount)
{
  if (subject == OPF_NO_REGISTER || base == OPF_NO_REGISTER)
    return FALSE;
  opf_effect_add_move(reading->effect, kind, subject, base, amount);
  return TRUE;
}

static gboolean push(const Reading *reading, guint subject)
{
  guint sp = reading->set->sp;
  gint64 word = reading->set->word_size;

  opf_effect_add_move(reading->effect, OPF_MOVE_STORE, subject, sp, -word);
  return add_move(reading, OPF_MOVE_SET, sp, sp, -word);
}

static gboolean pop(const Reading *reading, guint subject)
{
  guint sp = reading->set->sp;

  add_move(reading, OPF_MOVE_LOAD, subject, sp, 0);
  return subject == sp || add_move(reading, OPF_MOVE_SET, sp, sp, reading->set->word_size);
}

static gboolean describe_copy(const Reading *reading)
{
  const cs_x86_op *to = reading->first, *from = reading->second;
  guint subject = whole_register(reading, to), base = base_register(reading, to);

  if (base != OPF_NO_REGISTER) {
    opf_effect_add_move(reading->effect, OPF_MOVE_STORE, whole_register(reading, from), base,
                        to->mem.disp);
    return TRUE;
  }
  if (to->type == X86_OP_REG && to->size >= 4 && from->type == X86_OP_IMM &&
      (guint64)from->imm <= G_MAXINT32 && number_of(reading, to->reg) != OPF_NO_REGISTER) {
    opf_effect_add_move(reading->effect, OPF_MOVE_SET, number_of(reading, to->reg), OPF_NO_REGISTER,
                        from->imm);
    return TRUE;
  }
  return add_move(reading, OPF_MOVE_SET, subject, whole_register(reading, from), 0) ||
         add_move(reading, OPF_MOVE_LOAD, subject, base_register(reading, from), from->mem.disp);
}

static gboolean describe_sum(const Reading *reading, int sign)
{
  guint subject = whole_register(reading, reading->first);
  guint other = whole_register(reading, reading->second);

  if (reading->second->type == X86_OP_IMM)
    return add_move(reading, OPF_MOVE_SET, subject, subject,
                    sign * (gint64)(gint32)reading->second->imm);
  if (other == OPF_NO_REGISTER || !add_move(reading, OPF_MOVE_ADD, subject, subject, sign))
    return FALSE;
  reading->effect->moves[0].other = (guint8)other;
  return TRUE;
}

/* Returns FALSE for an instruction whose results are not followed. */
static gboolean describe_moves(const Reading *reading)
{
  const OpfInstructionSet *set = reading->set;
  const cs_x86_op *second = reading->second;
  guint subject = whole_register(reading, reading->first);

  switch (reading->instruction->id) {
  case X86_INS_PUSH:
  case X86_INS_PUSHFD:
  case X86_INS_PUSHFQ:
    return push(reading, subject);
  case X86_INS_POP:
  case X86_INS_POPFD:
  case X86_INS_POPFQ:
    return pop(reading, subject);
  case X86_INS_LEAVE:
    return add_move(reading, OPF_MOVE_SET, set->sp, set->fp, 0) && pop(reading, set->fp);
  case X86_INS_MOV:
    return describe_copy(reading);
  case X86_INS_LEA:
    return add_move(reading, OPF_MOVE_SET, subject, base_register(reading, second),
                    second->mem.disp);
  case X86_INS_ADD:
    return describe_sum(reading, 1);
  case X86_INS_SUB:
    return describe_sum(reading, -1);
  case X86_INS_AND:
    return second->type == X86_OP_IMM && (gint32)second->imm < 0 &&
           add_move(reading, OPF_MOVE_ALIGN, subject, subject, -(gint64)(gint32)second->imm);
  case X86_INS_CMP:
    add_move(reading, OPF_MOVE_COMPARE, subject, whole_register(reading, second), 0);
    return TRUE;
  case X86_INS_TEST:
    return TRUE;
  default:
    return FALSE;
  }
}

static guint32 written_registers(const Reading *reading, csh handle)
{
  cs_regs read, written;
  guint8 n_read, n_written;
  guint32 mask = 0;

  if (cs_regs_access(handle, reading->instruction, read, &n_read, written, &n_written) != CS_ERR_OK)
    return G_MAXUINT32;
  for (guint i = 0; i < n_written; i++) {
    guint number = number_of(reading, written[i]);
    mask |= number == OPF_NO_REGISTER ? 0 : 1U << number;
  }
  return mask;
}

static OpfFlow flow_of(csh handle, const cs_insn *instruction)
{
  switch (instruction->id) {
  case X86_INS_NOP:
    return OPF_FLOW_PADDING;
  case X86_INS_CALL:
    return OPF_FLOW_CALL;
  case X86_INS_JMP:
    return OPF_FLOW_JUMP;
  case X86_INS_JE:
    return OPF_FLOW_BRANCH_IF_EQUAL;
  case X86_INS_JNE:
    return OPF_FLOW_BRANCH_IF_UNEQUAL;
  case X86_INS_RET:
    return OPF_FLOW_RETURN;
  case X86_INS_HLT:
  case X86_INS_INT3:
  case X86_INS_UD2:
  case X86_INS_LJMP:
  case X86_INS_LCALL:
  case X86_INS_RETF:
  case X86_INS_ENTER:
    return OPF_FLOW_STOP;
  default:
    return cs_insn_group(handle, instruction, CS_GRP_JUMP) ||
                   cs_insn_group(handle, instruction, CS_GRP_BRANCH_RELATIVE)
               ? OPF_FLOW_BRANCH
               : OPF_FLOW_NEXT;
  }
}

static void describe_target(const Reading *reading)
{
  const cs_x86_op *operand = reading->first;
  OpfEffect *effect = reading->effect;

  if (operand->type == X86_OP_IMM) {
    effect->target_kind = OPF_TARGET_DIRECT;
    effect->target = (guint64)operand->imm;
  } else if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP) {
    effect->target_kind = OPF_TARGET_IN_SLOT;
    effect->target = reading->instruction->address + effect->size + (guint64)operand->mem.disp;
  } else if (operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
             (operand->mem.base == X86_REG_EBX || operand->mem.base == X86_REG_INVALID)) {
    effect->target_kind = OPF_TARGET_IN_SLOT;
  }
}

static void describe_call(const Reading *reading, const guint8 *after, gsize n_after)
{
  const OpfInstructionSet *set = reading->set;
  OpfEffect *effect = reading->effect;

  /* i386 code learns its own address by calling the next instruction. */
  if (set->word_size == 4 && effect->target == reading->instruction->address + effect->size) {
    effect->flow = OPF_FLOW_NEXT;
    push(reading, OPF_NO_REGISTER);
    return;
  }
  effect->clobbered = ~(set->preserved | 1U << set->sp);
  /* A function that probes the stack keeps the size that it was given. */
  if (n_after >= 3 && memcmp(after, SUBTRACT_RAX_FROM_RSP, 3) == 0)
    effect->clobbered &= ~(1U << ACCUMULATOR);
}

static void describe(const OpfDisassembler *disassembler, const guint8 *after, gsize n_after,
                     OpfEffect *effect)
{
  static const cs_x86_op absent = {.type = X86_OP_INVALID};
  const cs_insn *instruction = disassembler->instruction;
  const cs_x86 *x86 = &instruction->detail->x86;
  Reading reading = {opf_instruction_set(disassembler->machine), instruction,
                     x86->op_count > 0 ? &x86->operands[0] : &absent,
                     x86->op_count > 1 ? &x86->operands[1] : &absent, effect};

  effect->flow = flow_of(disassembler->handle, instruction);
  effect->enters_kernel = instruction->id == X86_INS_SYSCALL ||
                          instruction->id == X86_INS_SYSENTER || instruction->id == X86_INS_INT;
  if (effect->flow >= OPF_FLOW_CALL && effect->flow != OPF_FLOW_RETURN)
    describe_target(&reading);
  if (effect->flow == OPF_FLOW_CALL)
    describe_call(&reading, after, n_after);
  else if (effect->enters_kernel)
    effect->clobbered = 1U << ACCUMULATOR;
  else if (effect->flow == OPF_FLOW_NEXT && !describe_moves(&reading))
    effect->clobbered = written_registers(&reading, disassembler->handle);
}

const OpfInstructionSet opf_x86_64_instructions = {
    .machine = EM_X86_64,
    .word_size = 8,
    .sp = 7,
    .fp = 6,
    .link = 16,
    .call_pushes = TRUE,
    .preserved = 1 << 3 | 1 << 6 | 0xf << 12, /* rbx, rbp, r12 to r15 */
    .describe = describe,
};

const OpfInstructionSet opf_i386_instructions = {
    .machine = EM_386,
    .word_size = 4,
    .sp = 4,
    .fp = 5,
    .link = 8,
    .call_pushes = TRUE,
    .preserved = 1 << 3 | 7 << 5, /* ebx, ebp, esi, edi */
    .describe = describe,
};
