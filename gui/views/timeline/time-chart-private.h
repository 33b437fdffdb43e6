/* What the time chart's files share. Here times count from the profile's start. */
#pragma once

#include "views/timeline/time-chart.h"
#include "widgets/canvas.h"

/* The arrow keys cross the times in view in so many steps. */
#define OPF_CHART_KEY_STEPS 50
#define OPF_CHART_END_MARGIN 10
#define OPF_NO_TIME G_MAXUINT64

typedef enum {
  OPF_PICK_ALONE,
  OPF_PICK_TOGGLE,
  OPF_PICK_RANGE,
} OpfPick;

struct _OpfTimeChart {
  GtkOverlay parent;
  OpfState *state;
  const OpfChartRows *rows;
  gpointer owner;
  GtkWidget *canvas, *controls, *time_bar, *row_bar;
  GtkAdjustment *times;  /* nanoseconds */
  GtkAdjustment *pixels; /* of the rows that scroll */
  char *legend;
  OpfTheme theme; /* as of the last drawing */

  const OpfProfile *profile;
  guint32 n_rows, n_pinned;
  int line_height, ruler_height, row_height, name_width;

  guint32 cursor_row, anchor_row;
  guint8 *picked_processes; /* those with a thread in the query's set */

  /* A range that is being marked, by pointer or keys, and is not in the query yet. */
  gboolean is_marking;
  guint64 anchor_time, cursor_time;
  gboolean shows_time_cursor;
  gboolean is_pressed;
  double press_x;
};

/* time-chart-scale.c */
OpfPlot opf_time_chart_plot(OpfTimeChart *self, guint32 row);
int opf_time_chart_pinned_top(OpfTimeChart *self);
guint32 opf_time_chart_row_at(OpfTimeChart *self, double y);
guint64 opf_time_chart_time_at(OpfTimeChart *self, double x);
double opf_time_chart_x(OpfTimeChart *self, guint64 time);
void opf_time_chart_show_times(OpfTimeChart *self, double from, double length);
void opf_time_chart_zoom(OpfTimeChart *self, double factor, guint64 around);
void opf_time_chart_zoom_in(OpfTimeChart *self);
void opf_time_chart_zoom_out(OpfTimeChart *self);
void opf_time_chart_zoom_to_all(OpfTimeChart *self);
void opf_time_chart_reveal_row(OpfTimeChart *self, guint32 row);

/* time-chart-items.c */
GtkWidget *opf_time_chart_new_canvas(OpfTimeChart *self, const char *name);
/* `time` may be OPF_NO_TIME. The caller frees. */
char *opf_time_chart_tooltip(OpfTimeChart *self, guint32 row, guint64 time);

/* time-chart-filter.c */
gboolean opf_time_chart_get_range(OpfTimeChart *self, guint64 *from, guint64 *to);
void opf_time_chart_set_range(OpfTimeChart *self, guint64 from, guint64 to);
void opf_time_chart_apply_mark(OpfTimeChart *self);
void opf_time_chart_note_picks(OpfTimeChart *self);
gboolean opf_time_chart_is_picked(OpfTimeChart *self, guint32 row);
gboolean opf_time_chart_is_left_out(OpfTimeChart *self, guint32 row);
void opf_time_chart_pick(OpfTimeChart *self, guint32 row, OpfPick how);
gboolean opf_time_chart_clear_filter(OpfTimeChart *self);

/* time-chart-paint.c */
gboolean opf_time_chart_draw(OpfTimeChart *self, cairo_t *cr);

/* time-chart-input.c */
void opf_time_chart_connect_input(OpfTimeChart *self);
