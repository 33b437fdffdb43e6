#include "config.h"

#include "symbols/elf/disassembly.h"

#include <elf.h>
#include <glib/gi18n.h>

#include "base/error.h"
#include "model/rows.h"
#include "symbols/elf/aarch64.h"
#include "symbols/elf/disassembler.h"

static void clear_instruction(gpointer data)
{
  OpfInstruction *instruction = data;
  g_free(instruction->mnemonic);
  g_free(instruction->operands);
}

static void describe_x86(csh handle, const cs_insn *decoded, OpfInstruction *instruction)
{
  const cs_x86 *x86 = &decoded->detail->x86;
  const cs_x86_op *operand = &x86->operands[0];

  if (cs_insn_group(handle, decoded, CS_GRP_RET))
    instruction->kind = OPF_INSTRUCTION_RETURN;
  else if (cs_insn_group(handle, decoded, CS_GRP_CALL))
    instruction->kind = OPF_INSTRUCTION_CALL;
  else if (decoded->id == X86_INS_JMP)
    instruction->kind = OPF_INSTRUCTION_JUMP;
  else if (cs_insn_group(handle, decoded, CS_GRP_JUMP) ||
           cs_insn_group(handle, decoded, CS_GRP_BRANCH_RELATIVE))
    instruction->kind = OPF_INSTRUCTION_BRANCH;
  if (instruction->kind == OPF_INSTRUCTION_PLAIN || instruction->kind == OPF_INSTRUCTION_RETURN ||
      x86->op_count != 1)
    return;

  if (operand->type == X86_OP_IMM) {
    instruction->target = (guint64)operand->imm;
  } else if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP) {
    instruction->target = decoded->address + decoded->size + (guint64)operand->mem.disp;
    instruction->through_slot = TRUE;
  }
}

static void describe_aarch64(const cs_insn *decoded, OpfInstruction *instruction)
{
  static const OpfInstructionKind kinds[] = {[OPF_AARCH64_NO_BRANCH] = OPF_INSTRUCTION_PLAIN,
                                             [OPF_AARCH64_CALL] = OPF_INSTRUCTION_CALL,
                                             [OPF_AARCH64_JUMP] = OPF_INSTRUCTION_JUMP,
                                             [OPF_AARCH64_CONDITIONAL] = OPF_INSTRUCTION_BRANCH,
                                             [OPF_AARCH64_RETURN] = OPF_INSTRUCTION_RETURN};
  OpfAarch64Branch branch = opf_aarch64_branch(opf_aarch64_word(decoded->bytes));

  instruction->kind = kinds[branch.kind];
  if (branch.is_direct)
    instruction->target = decoded->address + (guint64)branch.distance;
}

static OpfInstruction unknown_instruction(const OpfDisassembler *disassembler, const guint8 *code,
                                          gsize left, guint64 address)
{
  gsize size = opf_disassembler_unknown_size(disassembler, code, left) ?: 1;
  GString *bytes = g_string_new(NULL);

  size = MIN(size, left);
  for (gsize i = 0; i < size; i++)
    g_string_append_printf(bytes, i ? ", 0x%02x" : "0x%02x", code[i]);
  return (OpfInstruction){.address = address,
                          .target = OPF_NO_ADDRESS,
                          .size = (guint32)size,
                          .kind = OPF_INSTRUCTION_UNKNOWN,
                          .mnemonic = g_strdup(".byte"),
                          .operands = g_string_free(bytes, FALSE)};
}

static void decode_all(OpfDisassembler *disassembler, GBytes *code, guint64 start,
                       GArray *instructions)
{
  const cs_insn *decoded = disassembler->instruction;
  gsize size;
  const guint8 *bytes = g_bytes_get_data(code, &size);

  for (gsize offset = 0; offset < size;) {
    OpfInstruction instruction = {.address = start + offset, .target = OPF_NO_ADDRESS};

    if (opf_disassembler_read(disassembler, bytes + offset, size - offset, start + offset)) {
      instruction.size = decoded->size;
      instruction.mnemonic = g_strdup(decoded->mnemonic);
      instruction.operands = g_strdup(decoded->op_str);
      if (disassembler->machine == EM_AARCH64)
        describe_aarch64(decoded, &instruction);
      else
        describe_x86(disassembler->handle, decoded, &instruction);
    } else {
      instruction =
          unknown_instruction(disassembler, bytes + offset, size - offset, start + offset);
    }
    g_array_append_val(instructions, instruction);
    offset += instruction.size;
  }
}

GArray *opf_disassemble(GBytes *code, guint64 address, guint machine, OpfSyntax syntax,
                        GError **error)
{
  g_autoptr(OpfDisassembler) disassembler = opf_disassembler_new(machine);

  if (!disassembler) {
    opf_fail(error, OPF_ERROR_UNSUPPORTED,
             _("Assembly can be shown only for x86-64, i386 and AArch64"));
    return NULL;
  }
  if (machine != EM_AARCH64 && syntax == OPF_SYNTAX_ATT)
    cs_option(disassembler->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
  GArray *instructions = g_array_new(FALSE, FALSE, sizeof(OpfInstruction));
  g_array_set_clear_func(instructions, clear_instruction);
  decode_all(disassembler, code, address, instructions);
  return instructions;
}
