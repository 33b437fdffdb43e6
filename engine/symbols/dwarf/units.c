/* A reader's compilation units, and their files. */
#include <dwarf.h>

#include "symbols/dwarf/reader.h"
#include "symbols/elf/sections.h"

static void free_body(gpointer data)
{
  OpfBody *body = data;
  opf_column_clear(&body->scopes);
  opf_range_index_clear(&body->by_code);
  g_free(body);
}

static void free_unit(gpointer data)
{
  OpfUnit *unit = data;
  g_clear_pointer(&unit->lines, opf_line_table_free);
  g_clear_pointer(&unit->split, opf_dwarf_end);
  g_clear_pointer(&unit->split_file, opf_dwarf_file_free);
  g_ptr_array_unref(unit->bodies);
  opf_range_index_clear(&unit->by_code);
  opf_id_map_clear(&unit->files);
  opf_id_map_clear(&unit->by_origin);
  opf_id_map_clear(&unit->functions);
  g_free(unit);
}

OpfDwarfReader *opf_dwarf_reader_new(const OpfModuleFiles *files, OpfBuilder *builder)
{
  OpfDwarfReader *reader = g_new0(OpfDwarfReader, 1);
  reader->files = files;
  reader->builder = builder;
  reader->code_start = opf_binary_code_start(files->debug);
  reader->units = g_hash_table_new_full(NULL, NULL, NULL, free_unit);
  reader->children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  reader->code_units = g_ptr_array_new();
  reader->dwarf = g_atomic_pointer_exchange(files->spare, NULL) ?: opf_dwarf_begin(files->dwarf);
  reader->shared = files->shared ? opf_dwarf_begin(files->shared) : NULL;
  if (reader->dwarf && reader->shared)
    dwarf_setalt(reader->dwarf, reader->shared);
  return reader;
}

void opf_dwarf_reader_free(OpfDwarfReader *reader)
{
  g_hash_table_unref(reader->units);
  g_hash_table_unref(reader->children);
  g_ptr_array_unref(reader->code_units);
  opf_id_map_clear(&reader->by_index);
  g_clear_pointer(&reader->dwarf, opf_dwarf_end);
  g_clear_pointer(&reader->shared, opf_dwarf_end);
  g_clear_pointer(&reader->package, opf_dwarf_file_free);
  g_free(reader->missing_part);
  g_free(reader);
}

static OpfUnit *unit_of(OpfDwarfReader *reader, Dwarf_Die *die)
{
  OpfUnit *unit = g_hash_table_lookup(reader->units, die->cu);
  if (unit)
    return unit;

  guint8 type = 0;
  guint64 id = 0;
  Dwarf *owner = dwarf_cu_getdwarf(die->cu);
  unit = g_new0(OpfUnit, 1);
  unit->bodies = g_ptr_array_new_with_free_func(free_body);
  unit->die = *die;
  dwarf_cu_info(die->cu, NULL, &type, &unit->die, NULL, &id, NULL, NULL);

  guint64 offset = opf_die_number(&unit->die, DW_AT_stmt_list, G_MAXUINT64);
  if (offset != G_MAXUINT64 && (owner == reader->dwarf || owner == reader->shared)) {
    unit->lines =
        opf_line_table_new(owner == reader->dwarf ? reader->files->dwarf : reader->files->shared,
                           offset, opf_die_string(&unit->die, DW_AT_comp_dir));
    reader->damaged |= !unit->lines;
  }
  if (type == DW_UT_skeleton && owner == reader->dwarf)
    opf_dwarf_open_split(reader, unit, id);
  /* Entries of a split unit must lead here too, and none of its skeleton is ever asked about. */
  g_hash_table_insert(reader->units, unit->split ? unit->die.cu : die->cu, unit);
  return unit;
}

OpfUnit *opf_dwarf_unit_at(OpfDwarfReader *reader, guint64 address)
{
  guint32 index = opf_range_index_get(&reader->files->units, address);
  if (index == OPF_NONE || !reader->dwarf)
    return NULL;

  guint32 known = opf_id_map_get(&reader->by_index, index);
  if (known == OPF_NONE) {
    Dwarf_Off offset = ((const Dwarf_Off *)reader->files->unit_offsets.data)[index];
    Dwarf_Die die;
    known = reader->code_units->len;
    opf_id_map_set(&reader->by_index, index, known);
    g_ptr_array_add(reader->code_units,
                    dwarf_offdie(reader->dwarf, offset, &die) ? unit_of(reader, &die) : NULL);
  }
  return reader->code_units->pdata[known];
}

OpfFileId opf_dwarf_file_of(OpfDwarfReader *reader, Dwarf_Die *die, guint64 number)
{
  OpfUnit *unit = unit_of(reader, die);
  OpfFileId file = opf_id_map_get(&unit->files, number);

  if (file == OPF_NONE && unit->lines) {
    g_autofree char *path = opf_line_table_path(unit->lines, number);
    if (path) {
      file = opf_builder_file(reader->builder, 0, path);
      opf_id_map_set(&unit->files, number, file);
    }
  }
  return file;
}
