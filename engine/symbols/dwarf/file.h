/* The DWARF sections of a file, decompressed once and shared by any number of libdw handles. libdw
 * reads the file itself where it can do so without unpacking it or opening another, and else a
 * copy of the sections that it needs. */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "base/range-index.h"
#include "symbols/elf/binary.h"

typedef enum {
  OPF_DWARF_INFO,
  OPF_DWARF_LINE,
  OPF_DWARF_ABBREV,
  OPF_DWARF_STR,
  OPF_DWARF_LINE_STR,
  OPF_DWARF_STR_OFFSETS,
  OPF_DWARF_ADDR,
  OPF_DWARF_RANGES,
  OPF_DWARF_RNGLISTS,
  OPF_N_DWARF_SECTIONS,
} OpfDwarfSection;

typedef struct {
  OpfBinary *binary;
  gboolean is_split; /* the sections' names end in ".dwo" */
  gboolean damaged;
  gboolean too_large;                     /* a section is missing, as it did not fit in memory */
  GBytes *sections[OPF_N_DWARF_SECTIONS]; /* NULL where there is none */
  GBytes *elf;                            /* what libdw reads, once the file is sealed */
} OpfDwarfFile;

/* The file is sealed, unless it is split. */
OpfDwarfFile *opf_dwarf_file_new(OpfBinary *binary, gboolean is_split);

/* A file that shares the sections of a split `file`, for the caller to narrow or replace. */
OpfDwarfFile *opf_dwarf_file_copy(const OpfDwarfFile *file);
void opf_dwarf_file_free(OpfDwarfFile *file);

/* Makes the sections, as they are now, ready for opf_dwarf_begin(), or sets `too_large`. */
void opf_dwarf_file_seal(OpfDwarfFile *file);

/* A cursor on a section from `offset` on. It has failed if there is no such place. */
OpfCursor opf_dwarf_file_cursor(const OpfDwarfFile *file, OpfDwarfSection section, guint64 offset);

/* A handle for one thread at a time, or NULL. `file` must outlive it. */
Dwarf *opf_dwarf_begin(const OpfDwarfFile *file);
void opf_dwarf_end(Dwarf *dwarf);

/* An entry's own attribute, or NULL or `otherwise`. */
const char *opf_die_string(Dwarf_Die *die, guint name);
guint64 opf_die_number(Dwarf_Die *die, guint name, guint64 otherwise);

/* Adds an entry's ranges, but those of discarded code, which lie below `code_start`. `base` is for
 * lists of a split unit, whose base address libdw does not know. FALSE if they are damaged. */
gboolean opf_die_add_ranges(Dwarf_Die *die, guint64 base, guint64 code_start, OpfRangeIndex *index,
                            guint32 value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfDwarfFile, opf_dwarf_file_free)
