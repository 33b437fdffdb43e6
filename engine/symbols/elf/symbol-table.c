#include "symbols/elf/symbol-table.h"

#include "base/range-index.h"
#include "symbols/elf/go.h"
#include "symbols/elf/sections.h"

/* One of several names of a function. */
typedef struct {
  const char *name;
  guint32 next;
} Alias;

struct OpfSymbolTable {
  OpfColumn symbols;
  OpfColumn aliases;
  OpfIdMap aliases_by_start;
  OpfRangeIndex index;
  OpfBinary *binary, *debug, *mini;
  const OpfBinary *source;
};

/* Steps through one symbol table of a binary. */
typedef struct {
  Elf *elf;
  Elf_Data *data;
  const OpfSection *sections, *names;
  guint n_sections;
  int next;
  GElf_Sym symbol;
} Reader;

typedef struct {
  OpfSymbolTable *table;
  OpfColumn *symbols;
  OpfIdMap by_start;
  GByteArray *is_local;
} Collector;

static Reader begin_reading(const OpfBinary *binary, guint32 type)
{
  Reader reader = {0};
  reader.sections = opf_binary_sections(binary, &reader.n_sections);
  for (guint i = 0; i < reader.n_sections && !reader.elf; i++) {
    const OpfSection *section = &reader.sections[i];
    if (section->type == type && section->data && section->link < reader.n_sections) {
      reader.elf = opf_binary_begin_elf(binary);
      reader.data = elf_getdata(elf_getscn(reader.elf, i), NULL);
      reader.names = &reader.sections[section->link];
    }
  }
  return reader;
}

/* The next defined symbol's name, or NULL at the end. */
static const char *read_next(Reader *reader)
{
  while (reader->data && gelf_getsym(reader->data, reader->next++, &reader->symbol))
    if (reader->symbol.st_shndx != SHN_UNDEF && reader->symbol.st_name != 0)
      return opf_section_string(reader->names, reader->symbol.st_name);
  return NULL;
}

/* Lower is better: "malloc" before "__libc_malloc", and "free" before "cfree". */
static guint64 awkwardness(const OpfSymbol *symbol, gboolean is_local)
{
  /* Its plain name is that of its caller in the C library too. */
  if (g_str_has_prefix(symbol->name, "__vdso_"))
    return 0;
  return (guint64)symbol->end_is_a_guess << 48 | (guint64)is_local << 40 |
         (guint64)MIN(strspn(symbol->name, "_"), 255) << 32 | (guint32)strcspn(symbol->name, "@");
}

static void add_alias(OpfSymbolTable *table, const OpfSymbol *symbol)
{
  Alias alias = {symbol->name, opf_id_map_get(&table->aliases_by_start, symbol->start)};

  if (!symbol->end_is_a_guess) {
    opf_id_map_set(&table->aliases_by_start, symbol->start, (guint32)table->aliases.length);
    OPF_COLUMN_PUSH(&table->aliases, Alias, alias);
  }
}

static void collect(Collector *collector, const OpfSymbol *symbol, guint8 is_local)
{
  guint32 index = opf_id_map_get(&collector->by_start, symbol->start);

  if (index == OPF_NONE) {
    opf_id_map_set(&collector->by_start, symbol->start, (guint32)collector->symbols->length);
    OPF_COLUMN_PUSH(collector->symbols, OpfSymbol, *symbol);
    g_byte_array_append(collector->is_local, &is_local, 1);
    return;
  }
  OpfSymbol *known = (OpfSymbol *)collector->symbols->data + index;
  if (awkwardness(symbol, is_local) < awkwardness(known, collector->is_local->data[index])) {
    add_alias(collector->table, known);
    *known = *symbol;
    collector->is_local->data[index] = is_local;
  } else if (strcmp(symbol->name, known->name) != 0) {
    add_alias(collector->table, symbol);
  }
}

/* Labels of assembly code have no type. "$x" and the like only mark where code begins. */
static gboolean names_code(const GElf_Sym *symbol, const char *name, const OpfSection *section)
{
  guint type = GELF_ST_TYPE(symbol->st_info);
  if (type == STT_FUNC || type == STT_GNU_IFUNC)
    return *name != '\0';
  return type == STT_NOTYPE && section && (section->flags & SHF_EXECINSTR) && *name &&
         *name != '$' && *name != '.';
}

static gboolean collect_table(Collector *collector, const OpfBinary *binary, guint32 type)
{
  if (!binary)
    return FALSE;
  Reader reader = begin_reading(binary, type);
  const GElf_Sym *raw = &reader.symbol;
  guint64 thumb_bit = opf_binary_machine(binary) == EM_ARM;
  gboolean found = FALSE;

  for (const char *name; (name = read_next(&reader));) {
    const OpfSection *section =
        raw->st_shndx < reader.n_sections ? &reader.sections[raw->st_shndx] : NULL;
    guint64 start = raw->st_value & ~thumb_bit;
    OpfSymbol symbol = {start, start + raw->st_size, name, raw->st_size == 0};

    /* Among exported names alone, the next one says nothing about where a function ends. */
    if (symbol.end_is_a_guess && type == SHT_SYMTAB && section)
      symbol.end = section->address + section->size;
    if (symbol.start < symbol.end && names_code(raw, name, section)) {
      collect(collector, &symbol, GELF_ST_BIND(raw->st_info) == STB_LOCAL);
      found = TRUE;
    }
  }
  elf_end(reader.elf);
  return found;
}

static void collect_all(OpfSymbolTable *table)
{
  g_autoptr(GByteArray) is_local = g_byte_array_new();
  Collector collector = {.table = table, .symbols = &table->symbols, .is_local = is_local};

  if (collect_table(&collector, table->binary, SHT_SYMTAB))
    table->source = table->binary;
  if (collect_table(&collector, table->debug, SHT_SYMTAB))
    table->source = table->debug;
  if (!table->source && table->binary) {
    table->mini = opf_binary_mini_debug_info(table->binary);
    if (!collect_table(&collector, table->mini, SHT_SYMTAB))
      opf_go_read_symbols(table->binary, &table->symbols);
    table->source = table->symbols.length > 0 ? table->binary : NULL;
    g_byte_array_set_size(is_local, (guint)table->symbols.length);
    collect_table(&collector, table->binary, SHT_DYNSYM);
  }
  opf_id_map_clear(&collector.by_start);
}

/* A symbol without a size ends where the next begins, and is a mere label inside a sized one. */
static void index_symbols(OpfSymbolTable *table)
{
  OpfSymbol *symbols = table->symbols.data;
  g_auto(OpfRangeIndex) order = {0};
  guint64 covered = 0;

  for (guint32 i = 0; i < table->symbols.length; i++)
    opf_range_index_add(&order, symbols[i].start, symbols[i].end, i);
  opf_range_index_seal(&order);

  const OpfRange *sorted = order.ranges.data;
  for (gsize i = 0; i < order.ranges.length; i++) {
    OpfSymbol *symbol = &symbols[sorted[i].value];
    if (!symbol->end_is_a_guess)
      covered = MAX(covered, symbol->end);
    else if (symbol->start < covered)
      continue;
    else if (i + 1 < order.ranges.length)
      symbol->end = MIN(symbol->end, sorted[i + 1].start);
    opf_range_index_add(&table->index, symbol->start, symbol->end, sorted[i].value);
  }
  opf_range_index_seal(&table->index);
}

OpfSymbolTable *opf_symbol_table_new(OpfBinary *binary, OpfBinary *debug)
{
  OpfSymbolTable *table = g_new0(OpfSymbolTable, 1);
  table->binary = binary ? opf_binary_ref(binary) : NULL;
  table->debug = debug && debug != binary ? opf_binary_ref(debug) : NULL;
  collect_all(table);
  index_symbols(table);
  return table;
}

void opf_symbol_table_free(OpfSymbolTable *table)
{
  opf_column_clear(&table->symbols);
  opf_column_clear(&table->aliases);
  opf_id_map_clear(&table->aliases_by_start);
  opf_range_index_clear(&table->index);
  g_clear_pointer(&table->binary, opf_binary_unref);
  g_clear_pointer(&table->debug, opf_binary_unref);
  g_clear_pointer(&table->mini, opf_binary_unref);
  g_free(table);
}

const OpfSymbol *opf_symbol_table_find(const OpfSymbolTable *table, guint64 address)
{
  guint32 index = opf_range_index_get(&table->index, address);
  return index == OPF_NONE ? NULL : (const OpfSymbol *)table->symbols.data + index;
}

GPtrArray *opf_symbol_table_names(const OpfSymbolTable *table, const OpfSymbol *symbol)
{
  const Alias *aliases = table->aliases.data;
  GPtrArray *names = g_ptr_array_new();

  g_ptr_array_add(names, (gpointer)symbol->name);
  for (guint32 i = opf_id_map_get(&table->aliases_by_start, symbol->start); i != OPF_NONE;
       i = aliases[i].next)
    g_ptr_array_add(names, (gpointer)aliases[i].name);
  return names;
}

const OpfBinary *opf_symbol_table_source(const OpfSymbolTable *table)
{
  return table->source;
}

gboolean opf_binary_find_symbol(OpfBinary *binary, const char *name, guint64 *address)
{
  static const guint32 types[] = {SHT_SYMTAB, SHT_DYNSYM};
  const char *next = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS(types) && !next; i++) {
    Reader reader = begin_reading(binary, types[i]);
    do
      next = read_next(&reader);
    while (next && strcmp(next, name) != 0);
    if (next)
      *address = reader.symbol.st_value;
    elf_end(reader.elf);
  }
  return next != NULL;
}

gboolean opf_binary_has_data_at(const OpfBinary *binary, guint64 address)
{
  guint n_segments;
  const GElf_Phdr *segments = opf_binary_segments(binary, &n_segments);

  for (guint i = 0; i < n_segments; i++)
    if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_W) &&
        address - segments[i].p_vaddr < segments[i].p_memsz)
      return TRUE;
  return FALSE;
}

const char *opf_binary_variable_at(OpfBinary *binary, guint64 address, guint64 *size)
{
  static const guint32 types[] = {SHT_SYMTAB, SHT_DYNSYM};
  const char *name = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS(types) && !name; i++) {
    Reader reader = begin_reading(binary, types[i]);
    const GElf_Sym *symbol = &reader.symbol;
    do
      name = read_next(&reader);
    while (name && (GELF_ST_TYPE(symbol->st_info) != STT_OBJECT ||
                    address - symbol->st_value >= symbol->st_size));
    *size = symbol->st_size;
    elf_end(reader.elf);
  }
  return name;
}
