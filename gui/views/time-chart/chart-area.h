/* The Time Chart's picture with its scrollbars: a ruler, the spans, and a section for each thread.
 *
 * Signals:
 *   "unfold" (guint node)   the user asks to see the functions that are folded into a box
 *   "moved" (guint move)    the user has changed the view; an OpfChartMove tells how */
#pragma once

#include <gtk/gtk.h>

#include "views/time-chart/chart-data.h"

typedef enum {
  OPF_CHART_MOVE_WITHIN, /* the data has the times in view; choosing a box counts too */
  OPF_CHART_MOVE_BEYOND,
  OPF_CHART_MOVE_TO_ALL,
} OpfChartMove;

#define OPF_TYPE_CHART_AREA (opf_chart_area_get_type())
G_DECLARE_FINAL_TYPE(OpfChartArea, opf_chart_area, OPF, CHART_AREA, GtkGrid)

OpfChartArea *opf_chart_area_new(OpfState *state);

/* The zoom stays, unless it `follows` data that has only the latest times. NULL clears all, for
 * another run. */
void opf_chart_area_set_data(OpfChartArea *self, OpfChartData *data, gboolean follows);
void opf_chart_area_follow(OpfChartArea *self, gboolean follows);

void opf_chart_area_zoom_in(OpfChartArea *self);
void opf_chart_area_zoom_out(OpfChartArea *self);
void opf_chart_area_zoom_to_all(OpfChartArea *self);

/* Sets the query's time range to the times in view. */
void opf_chart_area_limit_query(OpfChartArea *self, OpfQuery *query);
