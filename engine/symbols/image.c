#include "symbols/image.h"

#include <dwarf.h>

#include "symbols/sections.h"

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

static void open_shared_file(OpfImage *image)
{
  g_autofree char *build_id = NULL;
  const char *path = opf_shared_debug_link(image->debug, &build_id);
  if (!path)
    return;

  g_autoptr(OpfBinary) file =
      opf_locator_find_part(image->locator, image->debug, path, build_id, has_build_id, build_id);
  if (file) {
    image->shared = opf_dwarf_file_new(file, FALSE);
    image->damaged |= image->shared->damaged;
  } else {
    image->missing_part = g_strdup(path);
  }
}

/* clang writes no .debug_aranges, so the units themselves are asked. */
static void index_units(OpfImage *image)
{
  Dwarf *dwarf = opf_dwarf_begin(image->dwarf);
  guint64 code_start = opf_binary_code_start(image->debug);
  Dwarf_CU *unit = NULL;
  Dwarf_Die die;
  guint8 type;
  int status = -1;

  while (dwarf && (status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL)) == 0) {
    guint32 index = (guint32)image->unit_offsets.length;
    if (type != DW_UT_compile && type != DW_UT_skeleton) {
      image->damaged |= type == 0 || type > DW_UT_split_type;
      continue;
    }
    image->damaged |= !opf_die_add_ranges(&die, 0, code_start, &image->units, index);
    OPF_COLUMN_PUSH(&image->unit_offsets, Dwarf_Off, dwarf_dieoffset(&die));
  }
  image->damaged |= status < 0;
  opf_range_index_seal(&image->units);
  g_clear_pointer(&dwarf, opf_dwarf_end);
}

static OpfBinary *find_debug(OpfBinary *binary, const char *build_id, const OpfLocator *locator)
{
  if (binary && opf_binary_has_debug_section(binary, ".debug_info"))
    return opf_binary_ref(binary);
  return opf_locator_find_debug(locator, binary ? opf_binary_build_id(binary) : build_id, binary);
}

OpfImage *opf_image_new(OpfBinary *binary, OpfBinary *debug, const char *build_id,
                        OpfLocator *locator, gboolean with_dwarf)
{
  OpfImage *image = g_new0(OpfImage, 1);
  image->locator = opf_locator_ref(locator);
  image->binary = binary ? opf_binary_ref(binary) : NULL;
  image->debug = debug ? opf_binary_ref(debug) : find_debug(binary, build_id, locator);
  image->symbols = opf_symbol_table_new(binary, image->debug);
  image->damaged = (binary && opf_binary_is_damaged(binary)) ||
                   (image->debug && opf_binary_is_damaged(image->debug));

  if (with_dwarf && image->debug && opf_binary_has_debug_section(image->debug, ".debug_info")) {
    image->dwarf = opf_dwarf_file_new(image->debug, FALSE);
    image->damaged |= image->dwarf->damaged;
    open_shared_file(image);
    index_units(image);
  }
  return image;
}

void opf_image_free(OpfImage *image)
{
  opf_range_index_clear(&image->units);
  opf_column_clear(&image->unit_offsets);
  g_free(image->missing_part);
  g_clear_pointer(&image->shared, opf_dwarf_file_free);
  g_clear_pointer(&image->dwarf, opf_dwarf_file_free);
  opf_symbol_table_free(image->symbols);
  g_clear_pointer(&image->debug, opf_binary_unref);
  g_clear_pointer(&image->binary, opf_binary_unref);
  opf_locator_unref(image->locator);
  g_free(image);
}
