#include "symbols/module-files.h"

#include <dwarf.h>

#include "symbols/elf/sections.h"

const char *opf_shared_debug_link(const OpfBinary *debug, char **build_id)
{
  const OpfSection *section = opf_binary_section(debug, ".gnu_debugaltlink");
  if (!section)
    return NULL;
  OpfCursor link = opf_cursor(section->data, section->size);
  const char *path = opf_cursor_string(&link);
  *build_id = opf_build_id_from_bytes(link.at, opf_cursor_left(&link));
  return path;
}

static gboolean has_build_id(OpfBinary *candidate, gpointer build_id)
{
  return opf_binary_has_build_id(candidate, build_id);
}

static void open_shared_file(OpfModuleFiles *files)
{
  g_autofree char *build_id = NULL;
  const char *path = opf_shared_debug_link(files->debug, &build_id);
  if (!path)
    return;

  g_autoptr(OpfBinary) file =
      opf_locator_find_part(files->locator, files->debug, path, build_id, has_build_id, build_id);
  if (file) {
    files->shared = opf_dwarf_file_new(file, FALSE);
    files->damaged |= files->shared->damaged;
  } else {
    files->missing_part = g_strdup(path);
  }
}

/* clang writes no .debug_aranges, so the units themselves are asked. */
static void index_units(OpfModuleFiles *files)
{
  Dwarf *dwarf = opf_dwarf_begin(files->dwarf);
  guint64 code_start = opf_binary_code_start(files->debug);
  Dwarf_CU *unit = NULL;
  Dwarf_Die die;
  guint8 type;
  int status = -1;

  while (dwarf && (status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL)) == 0) {
    guint32 index = (guint32)files->unit_offsets.length;
    if (type != DW_UT_compile && type != DW_UT_skeleton) {
      files->damaged |= type == 0 || type > DW_UT_split_type;
      continue;
    }
    files->damaged |= dwarf_tag(&die) <= 0;
    files->damaged |= !opf_die_add_ranges(&die, 0, code_start, &files->units, index);
    OPF_COLUMN_PUSH(&files->unit_offsets, Dwarf_Off, dwarf_dieoffset(&die));
  }
  files->damaged |= status < 0;
  opf_range_index_seal(&files->units);
  files->spare = g_memdup2(&dwarf, sizeof(Dwarf *));
}

static void open_dwarf(OpfModuleFiles *files)
{
  files->dwarf = opf_dwarf_file_new(files->debug, FALSE);
  files->damaged |= files->dwarf->damaged;
  open_shared_file(files);
  files->too_large = files->dwarf->too_large || (files->shared && files->shared->too_large);
  if (files->too_large) {
    g_clear_pointer(&files->shared, opf_dwarf_file_free);
    g_clear_pointer(&files->dwarf, opf_dwarf_file_free);
  } else {
    index_units(files);
  }
}

static OpfBinary *find_debug(OpfBinary *binary, const char *build_id, const OpfLocator *locator)
{
  if (binary && opf_binary_has_debug_section(binary, ".debug_info"))
    return opf_binary_ref(binary);
  return opf_locator_find_debug(locator, binary ? opf_binary_build_id(binary) : build_id, binary);
}

OpfModuleFiles *opf_module_files_new(OpfBinary *binary, OpfBinary *debug, const char *build_id,
                                     OpfLocator *locator)
{
  OpfModuleFiles *files = g_new0(OpfModuleFiles, 1);
  files->locator = opf_locator_ref(locator);
  files->binary = binary ? opf_binary_ref(binary) : NULL;
  files->debug = debug ? opf_binary_ref(debug) : find_debug(binary, build_id, locator);
  files->symbols = opf_symbol_table_new(binary, files->debug);
  files->damaged = (binary && opf_binary_is_damaged(binary)) ||
                   (files->debug && opf_binary_is_damaged(files->debug));

  if (files->debug && opf_binary_has_debug_section(files->debug, ".debug_info"))
    open_dwarf(files);
  return files;
}

void opf_module_files_free(OpfModuleFiles *files)
{
  if (files->spare)
    g_clear_pointer(files->spare, opf_dwarf_end);
  g_free(files->spare);
  opf_range_index_clear(&files->units);
  opf_column_clear(&files->unit_offsets);
  g_free(files->missing_part);
  g_clear_pointer(&files->shared, opf_dwarf_file_free);
  g_clear_pointer(&files->dwarf, opf_dwarf_file_free);
  opf_symbol_table_free(files->symbols);
  g_clear_pointer(&files->debug, opf_binary_unref);
  g_clear_pointer(&files->binary, opf_binary_unref);
  opf_locator_unref(files->locator);
  g_free(files);
}
