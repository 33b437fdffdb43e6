#include "base/range-index.h"

#include <string.h>

void opf_range_index_add(OpfRangeIndex *index, guint64 start, guint64 end, guint32 value)
{
  if (start < end)
    OPF_COLUMN_PUSH(&index->ranges, OpfRange, ((OpfRange){start, end, value, OPF_NONE}));
}

static int compare_starts(gconstpointer a, gconstpointer b, gpointer unused)
{
  guint64 left = ((const OpfRange *)a)->start, right = ((const OpfRange *)b)->start;
  return (left > right) - (left < right);
}

/* A stable sort, a byte at a time. It is several times as fast as comparing on a symbol table. */
static void radix_sort(OpfRange *ranges, gsize length)
{
  g_autofree OpfRange *spare = g_new(OpfRange, length);
  OpfRange *from = ranges, *to = spare;
  guint64 varying = 0;

  for (gsize i = 1; i < length; i++)
    varying |= ranges[i].start ^ ranges[0].start;
  for (guint shift = 0; shift < 64; shift += 8) {
    gsize places[257] = {0};
    if ((varying >> shift & 0xff) == 0)
      continue;
    for (gsize i = 0; i < length; i++)
      places[(from[i].start >> shift & 0xff) + 1]++;
    for (guint digit = 1; digit < 256; digit++)
      places[digit] += places[digit - 1];
    for (gsize i = 0; i < length; i++)
      to[places[from[i].start >> shift & 0xff]++] = from[i];
    OpfRange *sorted = to;
    to = from;
    from = sorted;
  }
  if (from != ranges)
    memcpy(ranges, from, length * sizeof *ranges);
}

void opf_range_index_seal(OpfRangeIndex *index)
{
  OpfRange *ranges = index->ranges.data;
  gsize length = index->ranges.length;
  gsize n_sorted = 1;

  while (n_sorted < length && ranges[n_sorted - 1].start <= ranges[n_sorted].start)
    n_sorted++;
  if (n_sorted < length && length > 128)
    radix_sort(ranges, length);
  else if (n_sorted < length)
    g_qsort_with_data(ranges, (int)length, sizeof *ranges, compare_starts, NULL);

  for (guint32 i = 1; i < length; i++) {
    guint32 outer = i - 1;
    while (outer != OPF_NONE && ranges[outer].end <= ranges[i].start)
      outer = ranges[outer].outer;
    ranges[i].outer = outer;
  }
}

const OpfRange *opf_range_index_find(const OpfRangeIndex *index, guint64 address)
{
  const OpfRange *ranges = index->ranges.data;
  gsize low = 0, high = index->ranges.length;

  while (low < high) {
    gsize middle = low + (high - low) / 2;
    if (ranges[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  for (guint32 i = low ? (guint32)low - 1 : OPF_NONE; i != OPF_NONE; i = ranges[i].outer)
    if (address < ranges[i].end)
      return &ranges[i];
  return NULL;
}

guint32 opf_range_index_get(const OpfRangeIndex *index, guint64 address)
{
  const OpfRange *range = opf_range_index_find(index, address);
  return range ? range->value : OPF_NONE;
}

void opf_range_index_clear(OpfRangeIndex *index)
{
  opf_column_clear(&index->ranges);
}
