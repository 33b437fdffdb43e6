/* AArch64's instructions are read from their bits. Capstone's details of them lack the newer ones
 * in version 4, and change their names and their meaning in version 6. */
#pragma once

#include <glib.h>
#include <string.h>

typedef enum {
  OPF_AARCH64_NO_BRANCH,
  OPF_AARCH64_CALL,
  OPF_AARCH64_JUMP,
  OPF_AARCH64_CONDITIONAL,
  OPF_AARCH64_RETURN,
} OpfAarch64BranchKind;

typedef struct {
  OpfAarch64BranchKind kind;
  gboolean is_direct;
  gint64 distance; /* from the instruction to its target, if it is direct */
} OpfAarch64Branch;

static inline guint32 opf_aarch64_word(const guint8 *code)
{
  guint32 word;
  memcpy(&word, code, sizeof word);
  return GUINT32_FROM_LE(word);
}

static inline guint opf_aarch64_field(guint32 word, guint lowest, guint width)
{
  return word >> lowest & ((1U << width) - 1);
}

static inline gint64 opf_aarch64_signed_field(guint32 word, guint lowest, guint width)
{
  return (gint32)(word << (32 - lowest - width)) >> (32 - width);
}

static inline OpfAarch64Branch opf_aarch64_branch(guint32 word)
{
  static const OpfAarch64BranchKind through_register[8] = {OPF_AARCH64_JUMP, OPF_AARCH64_CALL,
                                                           OPF_AARCH64_RETURN};

  if ((word & 0x7c000000) == 0x14000000) /* B, BL */
    return (OpfAarch64Branch){word >> 31 ? OPF_AARCH64_CALL : OPF_AARCH64_JUMP, TRUE,
                              4 * opf_aarch64_signed_field(word, 0, 26)};
  if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) /* B.cond, CBZ, CBNZ */
    return (OpfAarch64Branch){OPF_AARCH64_CONDITIONAL, TRUE,
                              4 * opf_aarch64_signed_field(word, 5, 19)};
  if ((word & 0x7e000000) == 0x36000000) /* TBZ, TBNZ */
    return (OpfAarch64Branch){OPF_AARCH64_CONDITIONAL, TRUE,
                              4 * opf_aarch64_signed_field(word, 5, 14)};
  if ((word & 0xfe1f0000) == 0xd61f0000) /* BR, BLR and RET, with or without authentication */
    return (OpfAarch64Branch){through_register[opf_aarch64_field(word, 21, 3)]};
  return (OpfAarch64Branch){OPF_AARCH64_NO_BRANCH};
}
