/* Makes an ELF file of chosen sections in memory, much as objcopy would on disk. */
#pragma once

#include "symbols/elf/binary.h"

typedef struct {
  const char *name;
  gsize size;    /* a section of size 0 is left out */
  GBytes *place; /* set: its part of the file, full of zeros, for the caller to fill and release */
} OpfCopiedSection;

/* Returns a file in the byte order of `original`, or NULL if there is no room for it. */
GBytes *opf_copy_new(const OpfBinary *original, OpfCopiedSection *sections, guint n_sections);
