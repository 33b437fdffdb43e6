/* All that was found on disk for one module. The threads that name it share it, and change
 * nothing but `spare`. */
#pragma once

#include "base/range-index.h"
#include "symbols/dwarf/file.h"
#include "symbols/elf/locator.h"
#include "symbols/elf/symbol-table.h"

typedef struct {
  OpfLocator *locator;
  OpfBinary *binary; /* holds the code; may be NULL */
  OpfBinary *debug;  /* holds the debug information, and may be `binary` itself or NULL */
  OpfSymbolTable *symbols;

  OpfDwarfFile *dwarf;  /* or NULL */
  OpfDwarfFile *shared; /* what dwz moved out of it, or NULL */
  char *missing_part;   /* the path of a dwz file that was not found, or NULL */
  Dwarf **spare; /* holds the handle that has read the units' headers, until a reader takes it */
  OpfRangeIndex units;    /* to `unit_offsets` */
  OpfColumn unit_offsets; /* Dwarf_Off */
  gboolean damaged;
  gboolean too_large; /* `dwarf` was given up, as it did not fit in memory */
} OpfModuleFiles;

/* `binary` and `debug` may be NULL; the debug file is then looked for by `build_id`. */
OpfModuleFiles *opf_module_files_new(OpfBinary *binary, OpfBinary *debug, const char *build_id,
                                     OpfLocator *locator);
void opf_module_files_free(OpfModuleFiles *files);

/* The dwz file that `debug` needs, or NULL. The caller frees `build_id`. */
const char *opf_shared_debug_link(const OpfBinary *debug, char **build_id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfModuleFiles, opf_module_files_free)
