#include "symbols/dwarf/line-table.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/range-index.h"
#include "symbols/elf/sections.h"

typedef struct {
  const char *name;
  guint64 folder;
} Entry;

/* The offset is from the start of the row's sequence. */
typedef struct {
  guint32 offset, file, line;
} Row;

struct OpfLineTable {
  const OpfDwarfFile *file;
  const char *directory;
  guint offset_size;
  guint8 instruction_size, line_range, opcode_base;
  gint8 line_base;
  const guint8 *operand_counts;
  OpfColumn folders, files; /* Entry */
  OpfCursor program;

  gboolean is_decoded, is_damaged;
  OpfColumn rows;
  OpfColumn bounds;        /* guint32: the first row of each sequence, and then the end of all */
  OpfRangeIndex sequences; /* to `bounds` */
};

/* The state machine of DWARF 5's section 6.2. */
typedef struct {
  guint64 address;
  guint32 file, line;
  guint64 start;
  gsize first_row;
} State;

/* What a special opcode adds. */
typedef struct {
  guint32 address, line;
} Advance;

/* Reads a string or a number. */
static guint64 read_form(const OpfLineTable *table, OpfCursor *header, guint64 form,
                         const char **string)
{
  if (form == DW_FORM_string) {
    *string = opf_cursor_string(header);
  } else if (form == DW_FORM_strp || form == DW_FORM_line_strp) {
    OpfCursor text = opf_dwarf_file_cursor(
        table->file, form == DW_FORM_strp ? OPF_DWARF_STR : OPF_DWARF_LINE_STR,
        opf_cursor_sized(header, table->offset_size));
    *string = opf_cursor_string(&text);
  } else if (form == DW_FORM_udata) {
    return opf_cursor_varint(header);
  } else if (form == DW_FORM_data1 || form == DW_FORM_data2) {
    return opf_cursor_sized(header, form == DW_FORM_data1 ? 1 : 2);
  } else if (form == DW_FORM_data4 || form == DW_FORM_data8) {
    return opf_cursor_sized(header, form == DW_FORM_data4 ? 4 : 8);
  } else if (form == DW_FORM_data16 || form == DW_FORM_block) {
    opf_cursor_take(header, form == DW_FORM_block ? opf_cursor_varint(header) : 16);
  } else {
    header->failed = TRUE;
  }
  return 0;
}

static void read_described_entries(const OpfLineTable *table, OpfCursor *header, OpfColumn *entries)
{
  guint n_fields = opf_cursor_u8(header);
  OpfCursor format = *header;

  for (guint i = 0; i < n_fields * 2; i++)
    opf_cursor_varint(header);
  for (guint64 left = opf_cursor_varint(header); left > 0 && n_fields && !header->failed; left--) {
    OpfCursor fields = format;
    Entry entry = {"", 0};
    for (guint i = 0; i < n_fields; i++) {
      const char *string = "";
      guint64 content = opf_cursor_varint(&fields);
      guint64 number = read_form(table, header, opf_cursor_varint(&fields), &string);
      if (content == DW_LNCT_path)
        entry.name = string;
      else if (content == DW_LNCT_directory_index)
        entry.folder = number;
    }
    OPF_COLUMN_PUSH(entries, Entry, entry);
  }
}

/* Before DWARF 5 both lists count from one. */
static void read_old_entries(OpfLineTable *table, OpfCursor *header)
{
  OPF_COLUMN_PUSH(&table->folders, Entry, ((Entry){table->directory ?: "", 0}));
  for (const char *name; *(name = opf_cursor_string(header));)
    OPF_COLUMN_PUSH(&table->folders, Entry, ((Entry){name, 0}));

  OPF_COLUMN_PUSH(&table->files, Entry, ((Entry){"", 0}));
  for (const char *name; *(name = opf_cursor_string(header));) {
    OPF_COLUMN_PUSH(&table->files, Entry, ((Entry){name, opf_cursor_varint(header)}));
    opf_cursor_varint(header);
    opf_cursor_varint(header);
  }
}

OpfLineTable *opf_line_table_new(const OpfDwarfFile *file, guint64 offset, const char *directory)
{
  OpfLineTable *table = g_new0(OpfLineTable, 1);
  OpfCursor section = opf_dwarf_file_cursor(file, OPF_DWARF_LINE, offset);
  OpfCursor unit = opf_cursor_dwarf_record(&section, &table->offset_size);
  guint version = opf_cursor_u16(&unit);

  opf_cursor_take(&unit, version >= 5 ? 2 : 0);
  OpfCursor header = opf_cursor_slice(&unit, opf_cursor_sized(&unit, table->offset_size));
  table->file = file;
  table->directory = directory;
  table->program = unit;
  table->instruction_size = opf_cursor_u8(&header);
  opf_cursor_take(&header, version >= 4 ? 2 : 1);
  table->line_base = (gint8)opf_cursor_u8(&header);
  table->line_range = opf_cursor_u8(&header);
  table->opcode_base = opf_cursor_u8(&header);
  table->operand_counts = opf_cursor_take(&header, table->opcode_base - 1U);
  if (version >= 5) {
    read_described_entries(table, &header, &table->folders);
    read_described_entries(table, &header, &table->files);
  } else {
    read_old_entries(table, &header);
  }
  if (header.failed || version < 2 || version > 5 || table->line_range == 0)
    g_clear_pointer(&table, opf_line_table_free);
  return table;
}

void opf_line_table_free(OpfLineTable *table)
{
  opf_column_clear(&table->folders);
  opf_column_clear(&table->files);
  opf_column_clear(&table->rows);
  opf_column_clear(&table->bounds);
  opf_range_index_clear(&table->sequences);
  g_free(table);
}

gboolean opf_line_table_is_damaged(const OpfLineTable *table)
{
  return table->is_damaged;
}

/* One file must have one spelling, or its inlined functions would be counted apart. */
static char *tidy_path(const char *path)
{
  char *tidy = g_canonicalize_filename(path, "/");

  if (!g_path_is_absolute(path)) {
    memmove(tidy, tidy + 1, strlen(tidy));
  } else if (strstr(path, "/../") && !g_file_test(tidy, G_FILE_TEST_EXISTS)) {
    /* ".." after a link, as in clang's /bin/../lib/gcc/../../include. */
    g_autofree char *real = realpath(path, NULL);
    if (real) {
      g_free(tidy);
      return g_steal_pointer(&real);
    }
  }
  return tidy;
}

char *opf_line_table_path(const OpfLineTable *table, guint64 file)
{
  const Entry *files = table->files.data, *folders = table->folders.data;
  if (file >= table->files.length || !*files[file].name)
    return NULL;

  const char *name = files[file].name, *folder = "", *base = "";
  if (!g_path_is_absolute(name) && *name != '<' && files[file].folder < table->folders.length) {
    folder = folders[files[file].folder].name;
    if (!g_path_is_absolute(folder) && files[file].folder != 0)
      base = folders[0].name;
    if (!g_path_is_absolute(*base ? base : folder) && table->directory &&
        g_path_is_absolute(table->directory))
      base = table->directory;
  }
  g_autofree char *joined = g_build_filename(base, folder, name, NULL);
  return tidy_path(joined);
}

/* Keeps only rows that change the answer: of several at one address, the last counts. */
static inline void emit_row(OpfLineTable *table, State *state)
{
  if (table->rows.length == state->first_row)
    state->start = state->address;
  Row row = {(guint32)(state->address - state->start), state->file, state->line};

  if (table->rows.length > state->first_row) {
    Row *last = (Row *)table->rows.data + table->rows.length - 1;
    if (last->offset == row.offset)
      *last = row;
    if (last->file == row.file && last->line == row.line)
      return;
  }
  OPF_COLUMN_PUSH(&table->rows, Row, row);
}

static void end_sequence(OpfLineTable *table, State *state, guint64 code_start)
{
  if (table->rows.length > state->first_row && state->start >= code_start) {
    opf_range_index_add(&table->sequences, state->start, state->address,
                        (guint32)table->bounds.length);
    OPF_COLUMN_PUSH(&table->bounds, guint32, (guint32)state->first_row);
  } else {
    table->rows.length = state->first_row;
  }
  *state = (State){.file = 1, .line = 1, .first_row = table->rows.length};
}

static void run_standard(OpfLineTable *table, State *state, guint8 opcode, OpfCursor *program)
{
  if (opcode == DW_LNS_copy)
    emit_row(table, state);
  else if (opcode == DW_LNS_advance_line)
    state->line += (guint32)opf_cursor_signed_varint(program);
  else if (opcode == DW_LNS_set_file)
    state->file = (guint32)opf_cursor_varint(program);
  else if (opcode == DW_LNS_advance_pc)
    state->address += opf_cursor_varint(program) * table->instruction_size;
  else if (opcode == DW_LNS_const_add_pc)
    state->address += (255U - table->opcode_base) / table->line_range * table->instruction_size;
  else if (opcode == DW_LNS_fixed_advance_pc)
    state->address += opf_cursor_u16(program);
  else
    for (guint i = 0; i < table->operand_counts[opcode - 1]; i++)
      opf_cursor_varint(program);
}

static void decode_rows(OpfLineTable *table)
{
  guint64 code_start = opf_binary_code_start(table->file->binary);
  OpfCursor program = table->program;
  State state = {.file = 1, .line = 1};
  Advance advances[G_MAXUINT8 + 1];

  /* A division for each opcode would take most of the time. */
  for (guint special = 0; special + table->opcode_base <= G_MAXUINT8; special++)
    advances[special] = (Advance){special / table->line_range * table->instruction_size,
                                  (guint32)table->line_base + special % table->line_range};
  while (opf_cursor_left(&program) > 0) {
    guint8 opcode = opf_cursor_u8(&program);
    if (opcode >= table->opcode_base) {
      state.address += advances[opcode - table->opcode_base].address;
      state.line += advances[opcode - table->opcode_base].line;
      emit_row(table, &state);
    } else if (opcode != 0) {
      run_standard(table, &state, opcode, &program);
    } else {
      OpfCursor extended = opf_cursor_slice(&program, opf_cursor_varint(&program));
      opcode = opf_cursor_u8(&extended);
      if (opcode == DW_LNE_end_sequence)
        end_sequence(table, &state, code_start);
      else if (opcode == DW_LNE_set_address)
        state.address = opf_cursor_sized(&extended, (guint)opf_cursor_left(&extended));
    }
  }
  table->is_damaged = program.failed || table->rows.length > state.first_row;
  OPF_COLUMN_PUSH(&table->bounds, guint32, (guint32)state.first_row);
  opf_range_index_seal(&table->sequences);
  table->is_decoded = TRUE;
}

gboolean opf_line_table_find(OpfLineTable *table, guint64 address, guint32 *file, guint32 *line)
{
  if (!table->is_decoded)
    decode_rows(table);
  const OpfRange *sequence = opf_range_index_find(&table->sequences, address);
  if (!sequence)
    return FALSE;

  const Row *rows = table->rows.data;
  const guint32 *bounds = (const guint32 *)table->bounds.data + sequence->value;
  guint32 low = bounds[0], high = bounds[1];
  while (high - low > 1) {
    guint32 middle = low + (high - low) / 2;
    if (rows[middle].offset <= address - sequence->start)
      low = middle;
    else
      high = middle;
  }
  *file = rows[low].file;
  *line = rows[low].line;
  return TRUE;
}
