#include "query/memory/levels.h"

void opf_levels_add(OpfLevels *levels, guint64 time, double change)
{
  if (levels->own.length == 0 || time != levels->last.time) {
    levels->peak = opf_levels_peak(levels);
    levels->area = opf_levels_area(levels, time);
    opf_column_append(&levels->own, sizeof(OpfLevel));
  }
  levels->last = (OpfLevel){time, levels->last.bytes + change};
  ((OpfLevel *)levels->own.data)[levels->own.length - 1] = levels->last;
}

OpfLevels opf_levels_branch(const OpfLevels *levels)
{
  return (OpfLevels){opf_column_share(&levels->own), {0}, levels->last, levels->peak, levels->area};
}

void opf_levels_clear(OpfLevels *levels)
{
  opf_column_clear(&levels->shared);
  opf_column_clear(&levels->own);
}

OpfLevel opf_levels_peak(const OpfLevels *levels)
{
  return opf_levels_length(levels) <= 1 || levels->last.bytes > levels->peak.bytes ? levels->last
                                                                                   : levels->peak;
}

static OpfLevel level_at(const OpfLevels *levels, gsize index)
{
  return index < levels->shared.length
             ? ((const OpfLevel *)levels->shared.data)[index]
             : ((const OpfLevel *)levels->own.data)[index - levels->shared.length];
}

static gsize count_until(const OpfLevels *levels, guint64 time)
{
  gsize low = 0, high = opf_levels_length(levels);

  while (low < high) {
    gsize middle = low + (high - low) / 2;
    if (level_at(levels, middle).time <= time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

OpfLevel opf_levels_highest(const OpfLevels *levels, guint64 from, guint64 to)
{
  gsize next = count_until(levels, from);
  OpfLevel highest = next > 0 ? level_at(levels, next - 1) : (OpfLevel){0};

  for (; next < opf_levels_length(levels) && level_at(levels, next).time < to; next++)
    if (level_at(levels, next).bytes > highest.bytes)
      highest = level_at(levels, next);
  return highest;
}

double opf_levels_area(const OpfLevels *levels, guint64 end)
{
  return levels->area + levels->last.bytes * ((double)end - (double)levels->last.time);
}
