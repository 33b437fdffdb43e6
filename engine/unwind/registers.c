#include "unwind/registers.h"

#include <elf.h>
#include <linux/perf_event.h>

#include "unwind/walk.h"

static const OpfArchitecture *find_architecture(guint machine, guint64 abi)
{
  if (machine == EM_X86_64 || machine == EM_386)
    return abi == PERF_SAMPLE_REGS_ABI_64 ? &opf_x86_64 : &opf_i386;
  return machine == EM_AARCH64 && abi == PERF_SAMPLE_REGS_ABI_64 ? &opf_aarch64 : NULL;
}

guint64 opf_registers_perf_mask(guint machine)
{
  const OpfArchitecture *architecture = find_architecture(
      machine, machine == EM_386 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
  if (!architecture)
    return 0;

  guint64 mask = (guint64)1 << architecture->perf_pc;
  for (guint bit = 0; bit < OPF_N_REGISTERS; bit++)
    mask |= (guint64)(architecture->from_perf[bit] != 0) << bit;
  return mask;
}

gboolean opf_registers_from_perf(OpfRegisters *registers, guint machine, guint64 abi, guint64 mask,
                                 const void *values)
{
  const OpfArchitecture *architecture = find_architecture(machine, abi);
  if (abi == PERF_SAMPLE_REGS_ABI_NONE || !architecture || !(mask >> architecture->perf_pc & 1))
    return FALSE;

  *registers = (OpfRegisters){.architecture = architecture};
  for (const guint8 *word = values; mask != 0; mask &= mask - 1, word += 8) {
    guint bit = (guint)__builtin_ctzll(mask);
    guint64 value;
    memcpy(&value, word, sizeof value);
    if (architecture->instructions->word_size == 4)
      value = (guint32)value;
    if (bit == architecture->perf_pc) {
      registers->pc = value;
    } else if (bit < OPF_N_REGISTERS && architecture->from_perf[bit]) {
      guint number = architecture->from_perf[bit] - 1U;
      registers->values[number] = value;
      registers->known |= 1U << number;
    }
  }
  return (registers->known >> architecture->instructions->sp & 1) != 0;
}

gboolean opf_registers_from_place(OpfRegisters *registers, guint machine, guint64 sp, guint64 pc)
{
  const OpfArchitecture *architecture = find_architecture(
      machine, machine == EM_386 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
  if (!architecture)
    return FALSE;

  *registers = (OpfRegisters){architecture, pc, .known = 1U << architecture->instructions->sp};
  registers->values[architecture->instructions->sp] = sp;
  return TRUE;
}

guint64 opf_registers_sp(const OpfRegisters *registers)
{
  return registers->values[registers->architecture->instructions->sp];
}

guint64 opf_registers_fp(const OpfRegisters *registers)
{
  return registers->values[registers->architecture->instructions->fp];
}
