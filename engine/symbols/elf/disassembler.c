#include "symbols/elf/disassembler.h"

#include <elf.h>

/* Capstone fills some of its tables at the first instruction, without a lock. */
G_LOCK_DEFINE_STATIC(capstone);

#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#endif

static gboolean open_capstone(guint machine, csh *handle)
{
  if (machine == EM_AARCH64)
    return cs_open(CS_ARCH_AARCH64, CS_MODE_ARM, handle) == CS_ERR_OK;
  return (machine == EM_X86_64 || machine == EM_386) &&
         cs_open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64, handle) == CS_ERR_OK;
}

OpfDisassembler *opf_disassembler_new(guint machine)
{
  static const guint8 valid_everywhere[] = {0x90, 0, 0, 0x90};
  OpfDisassembler *disassembler = NULL;
  csh handle;

  G_LOCK(capstone);
  if (open_capstone(machine, &handle)) {
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    disassembler = g_new(OpfDisassembler, 1);
    *disassembler = (OpfDisassembler){handle, cs_malloc(handle), machine};
    opf_disassembler_read(disassembler, valid_everywhere, sizeof valid_everywhere, 0);
  }
  G_UNLOCK(capstone);
  return disassembler;
}

void opf_disassembler_free(OpfDisassembler *disassembler)
{
  cs_free(disassembler->instruction, 1);
  cs_close(&disassembler->handle);
  g_free(disassembler);
}

gboolean opf_disassembler_read(OpfDisassembler *disassembler, const guint8 *code, gsize size,
                               guint64 address)
{
  return cs_disasm_iter(disassembler->handle, &code, &size, &address, disassembler->instruction);
}

/* Capstone lacks many vector instructions. Their length follows from their form, and getting it
 * right keeps the instructions after them from being misread. */
static gsize vector_instruction_size(const guint8 *code, gsize size)
{
  guint8 padded[OPF_LONGEST_INSTRUCTION] = {0};
  memcpy(padded, code, MIN(size, sizeof padded));
  guint prefix = padded[0] == 0x62 ? 4 : padded[0] == 0xc4 ? 3 : padded[0] == 0xc5 ? 2 : 0;
  if (prefix == 0)
    return 0;

  guint map = prefix == 2 ? 1 : padded[1] & 7, opcode = padded[prefix];
  guint mode = padded[prefix + 1] >> 6, base = padded[prefix + 1] & 7;
  gboolean has_sib = mode != 3 && base == 4;
  gboolean is_absolute = mode == 0 && (has_sib ? padded[prefix + 2] & 7 : base) == 5;
  gboolean has_immediate = map == 3 || (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
                                                     (opcode >= 0xc4 && opcode <= 0xc6)));
  gsize displacement = mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0;
  return prefix + 2 + has_sib + displacement + has_immediate;
}

gsize opf_disassembler_unknown_size(const OpfDisassembler *disassembler, const guint8 *code,
                                    gsize size)
{
  return disassembler->machine == EM_AARCH64 ? 4 : vector_instruction_size(code, size);
}
