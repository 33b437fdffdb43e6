#include "config.h"

#include "symbols/elf/disassembly.h"

#include <capstone.h>
#include <elf.h>
#include <glib/gi18n.h>

#include "base/error.h"
#include "model/rows.h"

#define LONGEST_X86_INSTRUCTION 15

/* Capstone fills some of its tables on first use, without a lock. */
G_LOCK_DEFINE_STATIC(capstone);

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
  const cs_arm64 *arm = &decoded->detail->arm64;

  switch (decoded->id) {
  case ARM64_INS_RET:
    instruction->kind = OPF_INSTRUCTION_RETURN;
    return;
  case ARM64_INS_BL:
  case ARM64_INS_BLR:
    instruction->kind = OPF_INSTRUCTION_CALL;
    break;
  case ARM64_INS_B:
  case ARM64_INS_BR:
    instruction->kind =
        strchr(decoded->mnemonic, '.') ? OPF_INSTRUCTION_BRANCH : OPF_INSTRUCTION_JUMP;
    break;
  case ARM64_INS_CBZ:
  case ARM64_INS_CBNZ:
  case ARM64_INS_TBZ:
  case ARM64_INS_TBNZ:
    instruction->kind = OPF_INSTRUCTION_BRANCH;
    break;
  default:
    return;
  }
  if (arm->op_count > 0 && arm->operands[arm->op_count - 1].type == ARM64_OP_IMM)
    instruction->target = (guint64)arm->operands[arm->op_count - 1].imm;
}

/* Capstone lacks many vector instructions. Their length follows from their form, and getting it
 * right keeps the instructions after them from being misread. */
static gsize vector_instruction_size(const guint8 *code, gsize size)
{
  guint8 padded[LONGEST_X86_INSTRUCTION] = {0};
  memcpy(padded, code, MIN(size, sizeof padded));
  guint prefix = padded[0] == 0x62 ? 4 : padded[0] == 0xc4 ? 3 : padded[0] == 0xc5 ? 2 : 0;
  if (prefix == 0)
    return 1;

  guint map = prefix == 2 ? 1 : padded[1] & 7, opcode = padded[prefix];
  guint mode = padded[prefix + 1] >> 6, base = padded[prefix + 1] & 7;
  gboolean has_sib = mode != 3 && base == 4;
  gboolean is_absolute = mode == 0 && (has_sib ? padded[prefix + 2] & 7 : base) == 5;
  gboolean has_immediate = map == 3 || (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
                                                     (opcode >= 0xc4 && opcode <= 0xc6)));
  gsize displacement = mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0;
  return prefix + 2 + has_sib + displacement + has_immediate;
}

static OpfInstruction unknown_instruction(const guint8 *code, gsize left, guint64 address,
                                          guint machine)
{
  gsize size = machine == EM_AARCH64 ? 4 : vector_instruction_size(code, left);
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

static void decode_all(csh handle, GBytes *code, guint64 start, guint machine, GArray *instructions)
{
  cs_insn *decoded = cs_malloc(handle);
  gsize size;
  const guint8 *bytes = g_bytes_get_data(code, &size);

  for (gsize offset = 0; offset < size;) {
    const guint8 *at = bytes + offset;
    size_t left = size - offset;
    uint64_t address = start + offset;
    OpfInstruction instruction = {.address = address, .target = OPF_NO_ADDRESS};

    if (cs_disasm_iter(handle, &at, &left, &address, decoded)) {
      instruction.size = decoded->size;
      instruction.mnemonic = g_strdup(decoded->mnemonic);
      instruction.operands = g_strdup(decoded->op_str);
      if (machine == EM_AARCH64)
        describe_aarch64(decoded, &instruction);
      else
        describe_x86(handle, decoded, &instruction);
    } else {
      instruction = unknown_instruction(bytes + offset, size - offset, start + offset, machine);
    }
    g_array_append_val(instructions, instruction);
    offset += instruction.size;
  }
  cs_free(decoded, 1);
}

static gboolean open_capstone(guint machine, csh *handle)
{
  if (machine == EM_AARCH64)
    return cs_open(CS_ARCH_ARM64, CS_MODE_ARM, handle) == CS_ERR_OK;
  return (machine == EM_X86_64 || machine == EM_386) &&
         cs_open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64, handle) == CS_ERR_OK;
}

GArray *opf_disassemble(GBytes *code, guint64 address, guint machine, OpfSyntax syntax,
                        GError **error)
{
  GArray *instructions = NULL;
  csh handle;

  G_LOCK(capstone);
  if (open_capstone(machine, &handle)) {
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    if (machine != EM_AARCH64 && syntax == OPF_SYNTAX_ATT)
      cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    instructions = g_array_new(FALSE, FALSE, sizeof(OpfInstruction));
    g_array_set_clear_func(instructions, clear_instruction);
    decode_all(handle, code, address, machine, instructions);
    cs_close(&handle);
  } else {
    opf_fail(error, OPF_ERROR_UNSUPPORTED,
             _("Assembly can be shown only for x86-64, i386 and AArch64"));
  }
  G_UNLOCK(capstone);
  return instructions;
}
