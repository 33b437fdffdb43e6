#include "symbols/elf/go.h"

#include "symbols/elf/sections.h"

#define MAGIC_OF_GO_1_18 0xfffffff0
#define MAGIC_OF_GO_1_20 0xfffffff1

static OpfCursor cursor_from(OpfCursor table, guint64 offset)
{
  opf_cursor_take(&table, offset);
  return table;
}

void opf_go_read_symbols(const OpfBinary *binary, OpfColumn *symbols)
{
  const OpfSection *section = opf_binary_section(binary, ".gopclntab")
                                  ?: opf_binary_section(binary, ".data.rel.ro.gopclntab");
  const OpfSection *text = opf_binary_section(binary, ".text");
  if (!section || !text)
    return;

  guint word = opf_binary_address_size(binary);
  OpfCursor table = opf_binary_cursor(binary, section->data, section->size), header = table;
  guint32 magic = opf_cursor_u32(&header);
  opf_cursor_take(&header, 4);
  guint64 count = opf_cursor_sized(&header, word);
  opf_cursor_take(&header, word);
  guint64 base = opf_cursor_sized(&header, word) ?: text->address;
  OpfCursor names = cursor_from(table, opf_cursor_sized(&header, word));
  opf_cursor_take(&header, 3 * (gsize)word);
  OpfCursor functions = cursor_from(table, opf_cursor_sized(&header, word)), entries = functions;
  if (header.failed || (magic != MAGIC_OF_GO_1_18 && magic != MAGIC_OF_GO_1_20))
    return;

  /* Starts and the offsets of records alternate, and the last start is the end of all. */
  for (guint64 start = opf_cursor_u32(&entries); count > 0 && !entries.failed; count--) {
    OpfCursor record = cursor_from(functions, (guint64)opf_cursor_u32(&entries) + 4);
    OpfCursor name = cursor_from(names, opf_cursor_u32(&record));
    guint64 end = opf_cursor_u32(&entries);
    OpfSymbol symbol = {base + start, base + end, opf_cursor_string(&name), FALSE};
    if (!entries.failed && !record.failed && *symbol.name)
      OPF_COLUMN_PUSH(symbols, OpfSymbol, symbol);
    start = end;
  }
}
