/* Where times and rows are, and zooming. */
#include <math.h>

#include "views/timeline/time-rows-private.h"

#define ZOOM_STEP 3.0
#define SHORTEST_VIEW_NS 1000.0
#define FAR_PIXELS 10000.0
#define SPAN_SLACK_PIXELS 2
/* A chosen range that is narrower is zoomed to, and then takes a third of the width. */
#define LEAST_RANGE_PIXELS 24

double opf_plot_x(const OpfPlot *plot, guint64 time)
{
  double offset = time >= plot->from ? (double)(time - plot->from) : -(double)(plot->from - time);
  double x = offset / (double)MAX(plot->to - plot->from, 1) * plot->width;
  return plot->x + CLAMP(x, -FAR_PIXELS, plot->width + FAR_PIXELS);
}

OpfColumns opf_plot_columns(const OpfPlot *plot)
{
  return (OpfColumns){plot->from, plot->to, (guint)plot->width};
}

const OpfRowSpan *opf_plot_span_at(const OpfPlot *plot, const OpfSpanRow *row, guint64 time)
{
  guint64 pixel = (plot->to - plot->from) / (guint64)plot->width;
  return row ? opf_span_row_at(row, time, SPAN_SLACK_PIXELS * pixel) : NULL;
}

/* Rows of load give way first in a low window. */
static int pinned_height(OpfTimeRows *self)
{
  int room = gtk_widget_get_allocated_height(self->canvas) - self->ruler_height;
  return CLAMP(room / 12, self->line_height, 2 * self->line_height);
}

int opf_time_rows_pinned_top(OpfTimeRows *self)
{
  int top =
      gtk_widget_get_allocated_height(self->canvas) - (int)self->n_pinned * pinned_height(self);
  return MAX(top, self->ruler_height + self->row_height * (self->n_pinned > 0));
}

OpfPlot opf_time_rows_plot(OpfTimeRows *self, guint32 row)
{
  int width =
      gtk_widget_get_allocated_width(self->canvas) - self->name_width - OPF_TIME_ROWS_END_MARGIN;
  double y = self->ruler_height + (double)row * self->row_height -
             floor(gtk_adjustment_get_value(self->pixels));
  OpfPlot plot = {self->canvas, self->name_width, (int)CLAMP(y, -G_MAXINT16, G_MAXINT16),
                  MAX(width, 1), self->row_height};

  plot.theme = &self->theme;
  plot.from =
      (self->profile ? self->profile->start : 0) + (guint64)gtk_adjustment_get_value(self->times);
  plot.to = plot.from + MIN((guint64)gtk_adjustment_get_page_size(self->times), ~plot.from);
  if (row >= self->n_rows) {
    plot.height = pinned_height(self);
    plot.y = opf_time_rows_pinned_top(self) + (int)(row - self->n_rows) * plot.height;
  }
  return plot;
}

guint32 opf_time_rows_row_at(OpfTimeRows *self, double y)
{
  int pinned_top = opf_time_rows_pinned_top(self);

  if (y < self->ruler_height)
    return OPF_NONE;
  if (y >= pinned_top) {
    guint32 pinned = (guint32)(y - pinned_top) / (guint32)pinned_height(self);
    return pinned < self->n_pinned ? self->n_rows + pinned : OPF_NONE;
  }
  double row = (y - self->ruler_height + gtk_adjustment_get_value(self->pixels)) / self->row_height;
  return row < self->n_rows ? (guint32)row : OPF_NONE;
}

guint64 opf_time_rows_time_at(OpfTimeRows *self, double x)
{
  OpfPlot plot = opf_time_rows_plot(self, 0);
  return (guint64)(gtk_adjustment_get_value(self->times) +
                   CLAMP((x - plot.x) / plot.width, 0, 1) *
                       gtk_adjustment_get_page_size(self->times));
}

double opf_time_rows_x(OpfTimeRows *self, guint64 time)
{
  OpfPlot plot = opf_time_rows_plot(self, 0);
  guint64 start = self->profile ? self->profile->start : 0;
  return opf_plot_x(&plot, start + MIN(time, ~start));
}

static double whole_span(OpfTimeRows *self)
{
  guint64 span = self->profile ? self->profile->end - self->profile->start : 0;
  return (double)MIN(span, (guint64)G_MAXINT64) + 1;
}

void opf_time_rows_show_times(OpfTimeRows *self, double from, double length)
{
  double span = whole_span(self);

  length = MIN(MAX(length, SHORTEST_VIEW_NS), span);
  gtk_adjustment_configure(self->times, CLAMP(from, 0, span - length), 0, span, length / 10,
                           length * 0.9, length);
  gtk_widget_set_visible(self->time_bar, length < span);
}

void opf_time_rows_zoom(OpfTimeRows *self, double factor, guint64 around)
{
  double from = gtk_adjustment_get_value(self->times);
  double length = gtk_adjustment_get_page_size(self->times);
  double wanted = MAX(length / factor, SHORTEST_VIEW_NS);

  opf_time_rows_show_times(self, (double)around - ((double)around - from) * wanted / length,
                           wanted);
}

static guint64 focus_of_zoom(OpfTimeRows *self)
{
  if (self->shows_time_cursor)
    return self->cursor_time;
  return (guint64)(gtk_adjustment_get_value(self->times) +
                   gtk_adjustment_get_page_size(self->times) / 2);
}

/* The first step in goes to the chosen range. */
void opf_time_rows_zoom_in(OpfTimeRows *self)
{
  guint64 from, to;

  if (opf_time_rows_get_range(self, &from, &to) &&
      MAX((double)(to - from) * 1.3, SHORTEST_VIEW_NS) < gtk_adjustment_get_page_size(self->times))
    opf_time_rows_show_times(self, (double)from - (double)(to - from) * 0.05,
                             (double)(to - from) * 1.1);
  else
    opf_time_rows_zoom(self, ZOOM_STEP, focus_of_zoom(self));
}

void opf_time_rows_zoom_out(OpfTimeRows *self)
{
  opf_time_rows_zoom(self, 1 / ZOOM_STEP, focus_of_zoom(self));
}

void opf_time_rows_zoom_to_all(OpfTimeRows *self)
{
  self->zoom_follows_range = FALSE;
  opf_time_rows_show_times(self, 0, whole_span(self));
}

void opf_time_rows_zoom_to_range(OpfTimeRows *self)
{
  guint64 from, to;

  if (!opf_time_rows_get_range(self, &from, &to))
    return;
  opf_time_rows_show_times(self, (double)from - (double)(to - from), 3 * (double)(to - from));
  self->zoom_follows_range = TRUE;
}

void opf_time_rows_follow_range(OpfTimeRows *self)
{
  const OpfQuery *query = opf_state_get_query(self->state);
  OpfPlot plot = opf_time_rows_plot(self, 0);
  guint64 from, to;

  if (!self->profile || (query->from == self->known_from && query->to == self->known_to))
    return;
  self->known_from = query->from;
  self->known_to = query->to;
  if (opf_time_rows_get_range(self, &from, &to)) {
    double left = opf_time_rows_x(self, from), right = opf_time_rows_x(self, to);
    if (right - left < LEAST_RANGE_PIXELS || right < plot.x || left > plot.x + plot.width)
      opf_time_rows_zoom_to_range(self);
  } else if (self->zoom_follows_range) {
    opf_time_rows_zoom_to_all(self);
  }
}

void opf_time_rows_reveal_row(OpfTimeRows *self, guint32 row)
{
  if (row < self->n_rows)
    gtk_adjustment_clamp_page(self->pixels, (double)row * self->row_height,
                              (row + 1.0) * self->row_height);
}
