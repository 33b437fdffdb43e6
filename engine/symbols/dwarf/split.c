/* Split DWARF: .dwo files and their .dwp packages. libdw would look in no container or search
 * folder, block on a FIFO, and knows packages only in newer versions. So it is shown each split
 * unit as a whole one, with the skeleton's tables cut to the unit's part. */
#include <dwarf.h>

#include "symbols/dwarf/reader.h"
#include "symbols/elf/sections.h"

typedef struct {
  OpfDwarfReader *reader;
  OpfUnit *unit;
  guint64 id;
} Request;

static void narrow(OpfDwarfFile *file, OpfDwarfSection section, GBytes *whole, guint64 offset,
                   guint64 size)
{
  gsize length = whole ? g_bytes_get_size(whole) : 0;
  GBytes *part =
      offset < length ? g_bytes_new_from_bytes(whole, offset, MIN(size, length - offset)) : NULL;
  g_clear_pointer(&file->sections[section], g_bytes_unref);
  file->sections[section] = part;
}

/* The unit's part of a table starts at the attribute `base`, and has ended by the time that a later
 * unit's starts. Each split unit is copied for libdw, so the rest of the table is left out. */
static void borrow_table(OpfDwarfFile *file, const Request *request, OpfDwarfSection section,
                         guint base)
{
  guint64 start = opf_die_number(&request->unit->die, base, G_MAXUINT64), end = 0;
  Dwarf_CU *later = request->unit->die.cu;
  Dwarf_Die die;

  while (start != G_MAXUINT64 && end <= start &&
         dwarf_get_units(request->reader->dwarf, later, &later, NULL, NULL, &die, NULL) == 0)
    end = opf_die_number(&die, base, 0);
  narrow(file, section, request->reader->files->dwarf->sections[section], start,
         end > start ? end - start : G_MAXUINT64);
}

/* Takes `file`, and gives it to the unit if it has the wanted id. */
static gboolean adopt(const Request *request, OpfDwarfFile *file)
{
  OpfUnit *unit = request->unit;
  Dwarf_CU *candidate = NULL;
  Dwarf_Die die;
  guint8 type;
  guint64 id;

  borrow_table(file, request, OPF_DWARF_ADDR,
               dwarf_hasattr(&unit->die, DW_AT_addr_base) ? DW_AT_addr_base : DW_AT_GNU_addr_base);
  borrow_table(file, request, OPF_DWARF_RANGES, DW_AT_GNU_ranges_base);
  opf_dwarf_file_seal(file);
  Dwarf *dwarf = opf_dwarf_begin(file);
  while (dwarf && dwarf_get_units(dwarf, candidate, &candidate, NULL, NULL, NULL, NULL) == 0) {
    if (dwarf_cu_info(candidate, NULL, &type, &die, NULL, &id, NULL, NULL) == 0 &&
        type == DW_UT_split_compile && id == request->id) {
      Dwarf_Attribute low;
      dwarf_formaddr(dwarf_attr(&unit->die, DW_AT_low_pc, &low), &unit->split_base);
      unit->die = die;
      unit->split = dwarf;
      unit->split_file = file;
      return TRUE;
    }
  }
  g_clear_pointer(&dwarf, opf_dwarf_end);
  opf_dwarf_file_free(file);
  return FALSE;
}

static gboolean adopt_object(OpfBinary *candidate, gpointer request)
{
  return adopt(request, opf_dwarf_file_new(candidate, TRUE));
}

static guint64 number_at(OpfCursor table, guint64 index, guint size)
{
  opf_cursor_take(&table, index * size);
  return opf_cursor_sized(&table, size);
}

/* The row, from 1, of a package's hash table; or 0. */
static guint64 find_row(OpfCursor *index, guint64 n_slots, guint64 id)
{
  OpfCursor ids = opf_cursor_slice(index, n_slots * 8), rows = opf_cursor_slice(index, n_slots * 4);
  guint64 slot = id, stride = id >> 32 | 1, row = 0;

  for (guint64 tries = 0; tries < n_slots && !index->failed; tries++, slot += stride) {
    row = number_at(rows, slot & (n_slots - 1), 4);
    if (row == 0 || number_at(ids, slot & (n_slots - 1), 8) == id)
      break;
  }
  return row;
}

static void append_number(GByteArray *table, guint64 number, guint size, gboolean is_big_endian)
{
  guint64 stored = is_big_endian ? GUINT64_TO_BE(number) : GUINT64_TO_LE(number);
  g_byte_array_append(table, (const guint8 *)&stored + (is_big_endian ? 8 - size : 0), size);
}

/* A package has one table of strings for all its units, too large to copy for each of them. */
static void keep_own_strings(OpfDwarfFile *file, gboolean has_header)
{
  OpfCursor offsets = opf_dwarf_file_cursor(file, OPF_DWARF_STR_OFFSETS, 0);
  OpfCursor all = opf_dwarf_file_cursor(file, OPF_DWARF_STR, 0);
  const guint8 *start = offsets.at;
  guint size = 4;

  if (has_header) {
    offsets = opf_cursor_dwarf_record(&offsets, &size);
    opf_cursor_u32(&offsets); /* the version */
  }
  if (offsets.failed || !start)
    return;

  GByteArray *table = g_byte_array_append(g_byte_array_new(), start, (guint)(offsets.at - start));
  GString *strings = g_string_new(NULL);
  /* Only a damaged unit names more text than the package has. */
  while (opf_cursor_left(&offsets) >= size && strings->len <= 2 * opf_cursor_left(&all)) {
    OpfCursor string = all;
    opf_cursor_take(&string, opf_cursor_sized(&offsets, size));
    append_number(table, strings->len, size, opf_binary_is_big_endian(file->binary));
    g_string_append_c(g_string_append(strings, opf_cursor_string(&string) ?: ""), '\0');
  }
  g_clear_pointer(&file->sections[OPF_DWARF_STR_OFFSETS], g_bytes_unref);
  g_clear_pointer(&file->sections[OPF_DWARF_STR], g_bytes_unref);
  file->sections[OPF_DWARF_STR_OFFSETS] = g_byte_array_free_to_bytes(table);
  file->sections[OPF_DWARF_STR] = g_string_free_to_bytes(strings);
}

static gboolean adopt_from_package(const Request *request, const OpfDwarfFile *package)
{
  const OpfSection *section = opf_binary_section(package->binary, ".debug_cu_index");
  OpfCursor index = opf_binary_cursor(package->binary, section->data, section->size);
  gboolean is_gnu = opf_cursor_u32(&index) == 2;
  guint64 n_columns = opf_cursor_u32(&index), n_rows = opf_cursor_u32(&index);
  guint64 row = find_row(&index, opf_cursor_u32(&index), request->id);
  if (row == 0 || row > n_rows || n_columns > opf_cursor_left(&index))
    return FALSE;

  /* A row of section numbers, the rows of offsets, and the rows of sizes. */
  OpfDwarfFile *file = opf_dwarf_file_copy(package);
  for (guint64 column = 0; column < n_columns; column++) {
    guint64 kind = number_at(index, column, 4);
    OpfDwarfSection part = kind == 1              ? OPF_DWARF_INFO
                           : kind == 3            ? OPF_DWARF_ABBREV
                           : kind == 6            ? OPF_DWARF_STR_OFFSETS
                           : kind == 8 && !is_gnu ? OPF_DWARF_RNGLISTS
                                                  : OPF_DWARF_LINE; /* which nobody reads */
    narrow(file, part, package->sections[part], number_at(index, row * n_columns + column, 4),
           number_at(index, (n_rows + row) * n_columns + column, 4));
  }
  keep_own_strings(file, !is_gnu);
  return adopt(request, file);
}

static gboolean is_package(OpfBinary *candidate, gpointer unused)
{
  return opf_binary_section(candidate, ".debug_cu_index") != NULL;
}

void opf_dwarf_open_split(OpfDwarfReader *reader, OpfUnit *unit, guint64 id)
{
  const OpfModuleFiles *files = reader->files;
  const OpfBinary *owner = files->binary ?: files->debug;
  const char *name =
      opf_die_string(&unit->die, DW_AT_dwo_name) ?: opf_die_string(&unit->die, DW_AT_GNU_dwo_name);
  const char *folder = opf_die_string(&unit->die, DW_AT_comp_dir);
  Request request = {reader, unit, id};

  if (!reader->looked_for_package) {
    g_autofree char *path = g_strconcat(opf_binary_path(owner), ".dwp", NULL);
    g_autoptr(OpfBinary) file =
        opf_locator_find_part(files->locator, owner, path, NULL, is_package, NULL);
    reader->package = file ? opf_dwarf_file_new(file, TRUE) : NULL;
    reader->looked_for_package = TRUE;
  }
  if (!name || (reader->package && adopt_from_package(&request, reader->package)))
    return;

  g_autofree char *path =
      g_build_filename(folder && !g_path_is_absolute(name) ? folder : "", name, NULL);
  g_autoptr(OpfBinary) object =
      opf_locator_find_part(files->locator, owner, path, NULL, adopt_object, &request);
  if (!object && !reader->missing_part)
    reader->missing_part = g_steal_pointer(&path);
}
