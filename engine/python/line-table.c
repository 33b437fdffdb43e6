#include "python/line-table.h"

/* Only the first byte of an entry has this bit. It goes on with 4 bits of form and 3 of length. */
#define ENTRY_BIT 0x80
#define MORE_BIT 0x40
#define DIGIT_BITS 6

/* The forms below these stay on the line, and those between add up to 2. */
enum {
  FORM_SAME_LINE = 10,
  FORM_NO_COLUMNS = 13,
  FORM_LONG = 14,
  FORM_NO_LINE = 15,
};

/* The result wraps, as two's complement. */
static guint32 read_signed(const guint8 *at, const guint8 *end)
{
  guint32 value = 0;

  for (guint shift = 0; at < end && shift < 32; shift += DIGIT_BITS) {
    value |= (guint32)(*at & (MORE_BIT - 1)) << shift;
    if (!(*at++ & MORE_BIT))
      break;
  }
  return value & 1 ? 0 - (value >> 1) : value >> 1;
}

GArray *opf_python_lines_decode(const guint8 *table, gsize size, gint32 first_line)
{
  GArray *ranges = g_array_new(FALSE, FALSE, sizeof(OpfPythonLineRange));
  guint32 line = (guint32)first_line, end = 0;

  for (gsize i = 0; i < size; i++) {
    if (!(table[i] & ENTRY_BIT))
      continue;
    guint form = table[i] >> 3 & 15;
    if (form == FORM_NO_COLUMNS || form == FORM_LONG)
      line += read_signed(table + i + 1, table + size);
    else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
      line += form - FORM_SAME_LINE;
    end += (table[i] & 7U) + 1;

    OpfPythonLineRange range = {end, form == FORM_NO_LINE ? OPF_PYTHON_NO_LINE : (gint32)line};
    if (ranges->len > 0 &&
        g_array_index(ranges, OpfPythonLineRange, ranges->len - 1).line == range.line)
      g_array_index(ranges, OpfPythonLineRange, ranges->len - 1) = range;
    else
      g_array_append_val(ranges, range);
  }
  return ranges;
}

guint32 opf_python_line_at(const GArray *ranges, guint32 instruction)
{
  const OpfPythonLineRange *items = (const OpfPythonLineRange *)ranges->data;
  guint low = 0, high = ranges->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (items[middle].end <= instruction)
      low = middle + 1;
    else
      high = middle;
  }
  if (low < ranges->len && items[low].line > 0)
    return (guint32)items[low].line;
  return low > 0 && items[low - 1].line > 0 ? (guint32)items[low - 1].line : 0;
}
