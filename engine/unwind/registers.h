/* A thread's registers, for any of the machines that can be unwound, on any host. */
#pragma once

#include <glib.h>

#define OPF_N_REGISTERS 32

typedef struct OpfArchitecture OpfArchitecture;

typedef struct {
  const OpfArchitecture *architecture;
  guint64 pc;
  guint32 known;                   /* a bit for each of `values` */
  guint64 values[OPF_N_REGISTERS]; /* by DWARF's numbers */
} OpfRegisters;

/* The `sample_regs_user` to ask a kernel of ELF's `machine` for; 0 if it cannot be unwound. */
guint64 opf_registers_perf_mask(guint machine);

/* Reads PERF_SAMPLE_REGS_USER. `machine` is the kernel's: a 32-bit `abi` on x86-64 gives i386.
 * `values` has a 64-bit word for each bit of `mask`, in this host's byte order, and need not be
 * aligned. Returns FALSE for another machine, or without the program counter or stack pointer. */
gboolean opf_registers_from_perf(OpfRegisters *registers, guint machine, guint64 abi, guint64 mask,
                                 const void *values);

/* For a sleeping thread, of which /proc tells only the stack pointer and the program counter.
 * `machine` is the program's. `pc` is just after a system call instruction, or at an instruction
 * that faulted. Returns FALSE for a machine that cannot be unwound. */
gboolean opf_registers_from_place(OpfRegisters *registers, guint machine, guint64 sp, guint64 pc);

guint64 opf_registers_sp(const OpfRegisters *registers);

/* The register that holds the frame pointer, in code that keeps one. */
guint64 opf_registers_fp(const OpfRegisters *registers);
