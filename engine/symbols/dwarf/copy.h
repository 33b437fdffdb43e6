/* Writes chosen sections as an ELF file in memory, much as objcopy would on disk. */
#pragma once

#include "symbols/elf/binary.h"

typedef struct {
  const char *name;
  GBytes **bytes; /* a section whose bytes are NULL is left out */
} OpfCopiedSection;

/* Returns a file in the byte order of `original`, or NULL if there is no room for it. The bytes of
 * each section are replaced by their place in that file, so that they are not held twice. */
GBytes *opf_copy_sections(const OpfBinary *original, const OpfCopiedSection *sections,
                          guint n_sections);
