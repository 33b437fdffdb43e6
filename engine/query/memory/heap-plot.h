/* A heap's history, laid out in columns for a chart. */
#pragma once

#include "query/memory/heap-history.h"
#include "query/timeline/columns.h"

typedef struct {
  /* The top of each layer, and after the last that of the whole heap, at the column's fullest
   * moment. */
  double tops[OPF_HEAP_LAYERS + 1];
  double resident; /* 0 where it is unknown */
} OpfHeapColumn;

typedef struct {
  double top;              /* of the scale; above 0 */
  gboolean shows_resident; /* it is known, and would not flatten the heap */
  guint n_columns;
  OpfHeapColumn columns[];
} OpfHeapPlot;

/* Free it with g_free(). */
OpfHeapPlot *opf_heap_plot_new(const OpfHeapHistory *history, OpfColumns columns);

/* The bottom of a layer in a column. */
static inline double opf_heap_column_base(const OpfHeapColumn *column, guint layer)
{
  return layer > 0 ? column->tops[layer - 1] : 0;
}
