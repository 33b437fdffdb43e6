/* Where times are in the chart, and zooming. */
#include "present/messages/instants.h"
#include "views/time-chart/chart-private.h"

#define ZOOM_STEP 2.0
#define SHORTEST_VIEW_NS 2000.0
/* On either side of what is zoomed to, as a share of its length. */
#define CONTEXT 0.04
/* Times far outside the view are brought this near. */
#define FAR_PIXELS 16
/* The least room between ticks, in heights of a line. */
#define TICK_LINES 6

OpfColumns opf_chart_columns(OpfChartArea *self)
{
  guint64 from = opf_chart_profile(self)->start + (guint64)gtk_adjustment_get_value(self->times);
  guint64 length = (guint64)gtk_adjustment_get_page_size(self->times);
  int width = gtk_widget_get_allocated_width(self->canvas) - OPF_CHART_MARGIN;

  return (OpfColumns){from, from + MIN(length, ~from), (guint)MAX(width, 1)};
}

double opf_chart_x(OpfColumns columns, guint64 time)
{
  double offset =
      time >= columns.from ? (double)(time - columns.from) : -(double)(columns.from - time);
  double x = offset / (double)MAX(columns.to - columns.from, 1) * columns.n_columns;

  return OPF_CHART_MARGIN + CLAMP(x, -FAR_PIXELS, columns.n_columns + FAR_PIXELS);
}

guint64 opf_chart_time_at(OpfChartArea *self, double x)
{
  OpfColumns columns = opf_chart_columns(self);
  double share = CLAMP((x - OPF_CHART_MARGIN) / columns.n_columns, 0, 1);

  return columns.from + (guint64)(share * (double)(columns.to - columns.from));
}

static double whole_length(OpfChartArea *self)
{
  const OpfProfile *profile = opf_chart_profile(self);
  return (double)CLAMP(profile->end - profile->start, 1, (guint64)G_MAXINT64);
}

static double offset_of(OpfChartArea *self, guint64 time)
{
  return (double)(time - MIN(time, opf_chart_profile(self)->start));
}

void opf_chart_show_times(OpfChartArea *self, double from, double length)
{
  double whole = whole_length(self);

  length = MIN(MAX(length, SHORTEST_VIEW_NS), whole);
  gtk_adjustment_configure(self->times, CLAMP(from, 0, whole - length), 0, whole, length / 10,
                           length * 0.9, length);
  gtk_widget_set_child_visible(self->time_bar, length < whole);
}

gboolean opf_chart_shows_all(OpfChartArea *self)
{
  return gtk_adjustment_get_page_size(self->times) >= gtk_adjustment_get_upper(self->times);
}

void opf_chart_zoom(OpfChartArea *self, double factor, guint64 around)
{
  double from = gtk_adjustment_get_value(self->times), fixed = offset_of(self, around);
  double length = gtk_adjustment_get_page_size(self->times);
  double wanted = MAX(length / factor, SHORTEST_VIEW_NS);

  opf_chart_show_times(self, fixed - (fixed - from) * wanted / length, wanted);
}

void opf_chart_zoom_to(OpfChartArea *self, guint64 start, guint64 end)
{
  double length = (double)(end - start), shown = MAX(length * (1 + 2 * CONTEXT), SHORTEST_VIEW_NS);

  opf_chart_show_times(self, offset_of(self, start) - (shown - length) / 2, shown);
}

static guint64 focus_of_zoom(OpfChartArea *self)
{
  OpfColumns columns = opf_chart_columns(self);
  OpfChartPlace cursor = self->cursor;

  if (cursor.is_set && cursor.time >= columns.from && cursor.time < columns.to)
    return cursor.time;
  return columns.from + (columns.to - columns.from) / 2;
}

void opf_chart_area_zoom_in(OpfChartArea *self)
{
  if (self->data)
    opf_chart_zoom(self, ZOOM_STEP, focus_of_zoom(self));
}

void opf_chart_area_zoom_out(OpfChartArea *self)
{
  if (self->data)
    opf_chart_zoom(self, 1 / ZOOM_STEP, focus_of_zoom(self));
}

void opf_chart_area_zoom_to_all(OpfChartArea *self)
{
  if (self->data)
    opf_chart_show_times(self, 0, whole_length(self));
}

void opf_chart_area_limit_query(OpfChartArea *self, OpfQuery *query)
{
  gboolean is_all = !self->data || (opf_chart_shows_all(self) && !opf_chart_is_behind(self));

  query->from = is_all ? 0 : (guint64)gtk_adjustment_get_value(self->times);
  query->to =
      is_all ? OPF_TIME_END : query->from + (guint64)gtk_adjustment_get_page_size(self->times);
}

/* A sample is timed at the end of its slice, and a range leaves out its own end. */
void opf_chart_filter_by_time(OpfChartArea *self, guint64 start, guint64 end)
{
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(self->state));

  if (start >= end)
    return;
  query->from = (guint64)offset_of(self, start) + 1;
  query->to = (guint64)offset_of(self, end) + 1;
  opf_state_set_query(self->state, query);
}

void opf_chart_nudge(GtkAdjustment *adjustment, double distance)
{
  gtk_adjustment_set_value(adjustment, gtk_adjustment_get_value(adjustment) + distance);
}

guint64 opf_chart_tick_step(OpfChartArea *self)
{
  OpfColumns columns = opf_chart_columns(self);

  return opf_tick_step((double)(columns.to - columns.from) * TICK_LINES * self->line_height /
                       columns.n_columns);
}
