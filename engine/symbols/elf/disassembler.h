/* Decodes one instruction at a time, through Capstone. One thread at a time uses a disassembler. */
#pragma once

#include <capstone.h>
#include <glib.h>

#define OPF_LONGEST_INSTRUCTION 15

typedef struct {
  csh handle;
  cs_insn *instruction; /* the last one decoded, with its details */
  guint machine;
} OpfDisassembler;

/* Returns NULL for an ELF `machine` other than x86-64, i386 and AArch64. */
OpfDisassembler *opf_disassembler_new(guint machine);
void opf_disassembler_free(OpfDisassembler *disassembler);

/* Decodes the first instruction of `code`, which lies at `address`. FALSE if Capstone cannot. */
gboolean opf_disassembler_read(OpfDisassembler *disassembler, const guint8 *code, gsize size,
                               guint64 address);

/* The length of an instruction that Capstone does not know, or 0 if its form does not tell. */
gsize opf_disassembler_unknown_size(const OpfDisassembler *disassembler, const guint8 *code,
                                    gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfDisassembler, opf_disassembler_free)
