#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "views/timeline/time-rows-private.h"
#include "widgets/legend.h"

#define PADDING 8
#define INDENT 10
#define HATCH_STEP 7
/* The least room between ticks, in heights of a line. */
#define TICK_LINES 5
#define MAX_LEGEND_SHARE 0.36

static void rule(OpfTimeRows *self, cairo_t *cr, double alpha, cairo_rectangle_t line)
{
  opf_theme_set_ink(&self->theme, cr, alpha);
  cairo_rectangle(cr, line.x, line.y, line.width, line.height);
  cairo_fill(cr);
}

/* Returns where the legend starts. It makes way for the times while someone may be reading them. */
static int paint_legend(OpfTimeRows *self, cairo_t *cr, const OpfPlot *plot)
{
  if (self->is_pointed_at || (self->shows_time_cursor && gtk_widget_has_focus(self->canvas)))
    return plot->x + plot->width;

  g_autoptr(PangoLayout) layout =
      opf_legend_fit(self->legend, self->canvas, (int)(MAX_LEGEND_SHARE * plot->width));
  int width;

  pango_layout_get_pixel_size(layout, &width, NULL);
  opf_theme_set_ink(&self->theme, cr, 0.75);
  cairo_move_to(cr, plot->x + plot->width - width,
                floor((self->ruler_height - self->line_height) / 2.0));
  pango_cairo_show_layout(cr, layout);
  return plot->x + plot->width - width;
}

static void paint_ruler(OpfTimeRows *self, cairo_t *cr, int height)
{
  OpfPlot plot = opf_time_rows_plot(self, 0);
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(self->canvas, NULL);
  guint64 from = plot.from - self->profile->start, to = plot.to - self->profile->start;
  guint64 step = opf_tick_step((double)(to - from) * TICK_LINES * self->line_height / plot.width);
  int end = paint_legend(self, cr, &plot), width;

  for (guint64 tick = from / step + (from % step > 0); tick <= to / step; tick++) {
    g_autofree char *label = opf_format_instant(tick * step, (double)step);
    double x = floor(opf_time_rows_x(self, tick * step));
    pango_layout_set_text(layout, label, -1);
    pango_layout_get_pixel_size(layout, &width, NULL);
    double top = x + width + PADDING < end ? 4 : self->ruler_height;
    rule(self, cr, 0.1, (cairo_rectangle_t){x, top, 1, height - top});
    if (top < self->ruler_height) {
      opf_theme_set_ink(&self->theme, cr, 0.65);
      cairo_move_to(cr, x + 4, floor((self->ruler_height - self->line_height) / 2.0));
      pango_cairo_show_layout(cr, layout);
    }
  }
}

static void paint_name(OpfTimeRows *self, cairo_t *cr, guint32 row, const OpfPlot *plot)
{
  OpfTimeRowInfo info = self->rows->info(self->owner, row);
  g_autofree char *name = self->rows->name(self->owner, row);
  g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), plot->x));
  g_autofree char *plain = opf_text_plain(start);
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(self->canvas, plain);
  int x = PADDING + (int)MIN(info.depth, (guint)plot->x / 2 / INDENT) * INDENT;

  pango_layout_set_width(layout, MAX(plot->x - x - 4, 1) * PANGO_SCALE);
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
  opf_theme_set_ink(&self->theme, cr, 1);
  cairo_move_to(cr, x, plot->y + floor((plot->height - self->line_height) / 2.0));
  pango_cairo_show_layout(cr, layout);
}

static void paint_row(OpfTimeRows *self, cairo_t *cr, guint32 row)
{
  OpfPlot plot = opf_time_rows_plot(self, row);
  cairo_rectangle_t whole = {0, plot.y, plot.x + plot.width, plot.height};

  if (opf_time_rows_is_picked(self, row)) {
    opf_cairo_fill_area(cr, self->theme.accent, 0.22,
                        (cairo_rectangle_t){0, plot.y, plot.x - 2, plot.height});
    opf_cairo_fill_area(cr, self->theme.accent, 1, (cairo_rectangle_t){0, plot.y, 3, plot.height});
  }
  if (row >= self->n_rows)
    rule(self, cr, row == self->n_rows ? 0.25 : 0.08,
         (cairo_rectangle_t){0, plot.y, whole.width, 1});
  paint_name(self, cr, row, &plot);

  cairo_save(cr);
  cairo_rectangle(cr, plot.x, plot.y, plot.width, plot.height);
  cairo_clip(cr);
  self->rows->paint(self->owner, row, &plot, cr);
  cairo_restore(cr);

  if (opf_time_rows_is_left_out(self, row)) {
    whole.x = self->theme.high_contrast ? plot.x : 0;
    opf_cairo_fill_area(cr, self->theme.background, 0.55, whole);
  }
  if (row == self->cursor_row && gtk_widget_has_visible_focus(self->canvas))
    gtk_render_focus(gtk_widget_get_style_context(self->canvas), cr, 0, plot.y, plot.x,
                     plot.height);
}

static void paint_rows(OpfTimeRows *self, cairo_t *cr, int width)
{
  int bottom = opf_time_rows_pinned_top(self);

  cairo_save(cr);
  cairo_rectangle(cr, 0, self->ruler_height, width, bottom - self->ruler_height);
  cairo_clip(cr);
  for (guint32 row = opf_time_rows_row_at(self, self->ruler_height);
       row < self->n_rows && opf_time_rows_plot(self, row).y < bottom; row++)
    paint_row(self, cr, row);
  cairo_restore(cr);
  for (guint32 i = 0; i < self->n_pinned; i++)
    paint_row(self, cr, self->n_rows + i);
}

static void hatch(OpfTimeRows *self, cairo_t *cr, cairo_rectangle_t area)
{
  cairo_save(cr);
  cairo_rectangle(cr, area.x, area.y, area.width, area.height);
  cairo_clip(cr);
  for (int x = -(int)area.height; x < area.width; x += HATCH_STEP) {
    cairo_move_to(cr, area.x + x, area.y + area.height);
    cairo_rel_line_to(cr, area.height, -area.height);
  }
  opf_theme_set_ink(&self->theme, cr, 0.22);
  cairo_set_line_width(cr, 1);
  cairo_stroke(cr);
  cairo_restore(cr);
}

static void paint_pause(OpfTimeRows *self, cairo_t *cr, cairo_rectangle_t area)
{
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(self->canvas, _("Paused"));
  int width;

  opf_cairo_fill_area(cr, self->theme.background, 0.7, area);
  hatch(self, cr, area);
  rule(self, cr, 0.4, (cairo_rectangle_t){area.x, area.y, 1, area.height});
  rule(self, cr, 0.4, (cairo_rectangle_t){area.x + area.width - 1, area.y, 1, area.height});
  pango_layout_get_pixel_size(layout, &width, NULL);
  if (width + 2 * PADDING > area.width)
    return;

  double x = floor(area.x + (area.width - width) / 2);
  double y = floor(area.y + (area.height - self->line_height) / 2);
  opf_cairo_fill_area(cr, self->theme.background, 1,
                      (cairo_rectangle_t){x - 4, y, width + 8, self->line_height});
  opf_theme_set_ink(&self->theme, cr, 0.75);
  cairo_move_to(cr, x, y);
  pango_cairo_show_layout(cr, layout);
}

static void paint_pauses(OpfTimeRows *self, cairo_t *cr, int height)
{
  OpfPlot plot = opf_time_rows_plot(self, 0);

  for (guint i = 0; i < self->pauses->len; i++) {
    const OpfSpan *span = &self->profile->spans[g_array_index(self->pauses, guint32, i)];
    if (span->end <= plot.from || span->start >= plot.to)
      continue;
    double left = floor(opf_plot_x(&plot, MAX(span->start, plot.from)));
    double right = ceil(opf_plot_x(&plot, MIN(span->end, plot.to)));
    paint_pause(self, cr,
                (cairo_rectangle_t){left, self->ruler_height, MAX(right - left, 1),
                                    height - self->ruler_height});
  }
}

static void paint_range(OpfTimeRows *self, cairo_t *cr, int height)
{
  OpfPlot plot = opf_time_rows_plot(self, 0);
  double top = self->ruler_height, end = plot.x + plot.width;
  guint64 from, to;

  cairo_rectangle(cr, plot.x, 0, plot.width + 1, height);
  cairo_clip(cr);
  if (opf_time_rows_get_range(self, &from, &to)) {
    double left = floor(opf_time_rows_x(self, from)), right = floor(opf_time_rows_x(self, to));
    opf_cairo_fill_area(cr, self->theme.background, 0.6,
                        (cairo_rectangle_t){plot.x, top, MAX(left - plot.x, 0), height});
    opf_cairo_fill_area(cr, self->theme.background, 0.6,
                        (cairo_rectangle_t){right, top, MAX(end - right, 0), height});
    opf_cairo_fill_area(cr, self->theme.accent, 0.2,
                        (cairo_rectangle_t){left, 0, right - left, top});
    opf_cairo_fill_area(cr, self->theme.accent, 1, (cairo_rectangle_t){left - 1, 0, 2, height});
    opf_cairo_fill_area(cr, self->theme.accent, 1, (cairo_rectangle_t){right - 1, 0, 2, height});
  }
  if (self->shows_time_cursor && gtk_widget_has_focus(self->canvas))
    rule(self, cr, 0.8,
         (cairo_rectangle_t){floor(opf_time_rows_x(self, self->cursor_time)), 0, 1, height});
}

gboolean opf_time_rows_draw(OpfTimeRows *self, cairo_t *cr)
{
  int width = gtk_widget_get_allocated_width(self->canvas);
  int height = gtk_widget_get_allocated_height(self->canvas);

  self->theme = opf_theme_of(self->canvas);
  opf_cairo_fill_area(cr, self->theme.background, 1, (cairo_rectangle_t){0, 0, width, height});
  if (self->profile) {
    paint_ruler(self, cr, height);
    paint_rows(self, cr, width);
    paint_pauses(self, cr, height);
    paint_range(self, cr, height);
  }
  return GDK_EVENT_PROPAGATE;
}
