#include "query/memory/heap-plot.h"

#include "base/units.h"

#define HEADROOM 1.06
/* The resident size is left out if it is so many times the heap. */
#define FLATTENING_RATIO 5
/* A change that a reading shows took place within about this time before it. */
#define LONGEST_SLOPE ((guint64)200 * OPF_NS_PER_MS)

static double resident_at(const OpfHeapHistory *history, guint64 time)
{
  guint n_before = opf_count_resident_sizes(history->resident, time);
  if (n_before == 0)
    return 0;

  const OpfResidentSize *before = &g_array_index(history->resident, OpfResidentSize, n_before - 1);
  if (n_before == history->resident->len || !before[1].is_reading || before->bytes <= 0)
    return MAX(before->bytes, 0);
  double left =
      (double)(before[1].time - time) / (double)MIN(before[1].time - before->time, LONGEST_SLOPE);
  return before[1].bytes + (before->bytes - before[1].bytes) * MIN(left, 1);
}

OpfHeapPlot *opf_heap_plot_new(const OpfHeapHistory *history, OpfColumns columns)
{
  OpfHeapPlot *plot = g_malloc0(sizeof *plot + columns.n_columns * sizeof *plot->columns);
  double length = (double)(columns.to - columns.from) / MAX(columns.n_columns, 1);
  double most_heap = 0, most_resident = 0;

  plot->n_columns = columns.n_columns;
  for (guint i = 0; i < columns.n_columns; i++) {
    OpfHeapColumn *column = &plot->columns[i];
    guint64 from = columns.from + (guint64)(i * length);
    OpfHeapPicture picture =
        opf_heap_picture_of_range(history, from, columns.from + (guint64)((i + 1) * length));

    for (guint layer = 0; layer < history->n_layers; layer++)
      column->tops[layer] = opf_heap_column_base(column, layer) + MAX(picture.layers[layer], 0);
    column->tops[history->n_layers] =
        MAX(picture.bytes, opf_heap_column_base(column, history->n_layers));
    column->resident = resident_at(history, from + (guint64)(length / 2));
    most_heap = MAX(most_heap, column->tops[history->n_layers]);
    most_resident = MAX(most_resident, column->resident);
  }
  plot->shows_resident =
      most_resident > 0 && (most_heap == 0 || most_resident <= FLATTENING_RATIO * most_heap);
  plot->top = MAX(HEADROOM * MAX(most_heap, plot->shows_resident ? most_resident : 0), 1);
  return plot;
}
