/* Paints the chart of the heap. */
#pragma once

#include "query/memory/heap-plot.h"
#include "widgets/drawing.h"

/* Times are on the profile's clock. */
typedef struct {
  GtkWidget *widget;
  const OpfHeapHistory *history;
  guint64 from, to;               /* that are shown */
  guint64 chosen_from, chosen_to; /* equal for a moment */
  guint chosen_layer;             /* or OPF_NONE */

  /* opf_heap_scene_lay_out() sets these. The plot has a column for each pixel of the area. */
  GdkRectangle area;
  OpfHeapPlot *plot;
} OpfHeapScene;

void opf_heap_scene_lay_out(OpfHeapScene *scene);
void opf_heap_scene_paint(const OpfHeapScene *scene, cairo_t *cr);

double opf_heap_scene_x(const OpfHeapScene *scene, guint64 time);
double opf_heap_scene_y(const OpfHeapScene *scene, double bytes);

/* The nearest time that is shown. */
guint64 opf_heap_scene_time(const OpfHeapScene *scene, double x);

/* The column that is nearest to `x`. */
const OpfHeapColumn *opf_heap_scene_column(const OpfHeapScene *scene, double x);
