/* Draws the picture, and over it the ruler and what follows the pointer and the keys. */
#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/messages/instants.h"
#include "views/time-chart/chart-private.h"
#include "widgets/layouts.h"

static void paint_ruler(OpfChartArea *self, cairo_t *cr, int width)
{
  OpfColumns columns = opf_chart_columns(self);
  guint64 start = opf_chart_profile(self)->start, step = opf_chart_tick_step(self);
  guint64 from = columns.from - start, to = columns.to - start;
  int label_width;

  opf_cairo_fill_area(cr, self->theme.background, 1,
                      (cairo_rectangle_t){0, 0, width, self->ruler_height});
  for (guint64 tick = from / step + (from % step > 0); tick <= to / step; tick++) {
    g_autofree char *label = opf_format_instant(tick * step, (double)step);
    g_autoptr(PangoLayout) layout = opf_layout_of_text(self->canvas, label);
    double x = floor(opf_chart_x(columns, start + tick * step));

    opf_cairo_fill_area(cr, self->theme.text, 0.2,
                        (cairo_rectangle_t){x, 3, 1, self->ruler_height - 3});
    pango_layout_get_pixel_size(layout, &label_width, NULL);
    if (x + 4 + label_width > width)
      continue;
    opf_theme_set_ink(&self->theme, cr, 0.65);
    cairo_move_to(cr, x + 4, 1);
    pango_cairo_show_layout(cr, layout);
  }
}

static gboolean find_range(OpfChartArea *self, double *left, double *right)
{
  const OpfQuery *query = opf_state_get_query(self->state);
  guint64 start = opf_chart_profile(self)->start;

  if (self->drag == OPF_DRAG_MARKING) {
    *left = MIN(self->press.x, self->pointer.x);
    *right = MAX(self->press.x, self->pointer.x);
    return TRUE;
  }
  *left = round(opf_chart_x(opf_chart_columns(self), start + MIN(query->from, ~start)));
  *right = round(opf_chart_x(opf_chart_columns(self), start + MIN(query->to, ~start)));
  return query->from > 0 || query->to != OPF_TIME_END;
}

static void paint_range(OpfChartArea *self, cairo_t *cr, int width, int height)
{
  double left, right, top = self->ruler_height;

  if (!find_range(self, &left, &right))
    return;
  opf_cairo_fill_area(cr, self->theme.background, 0.5,
                      (cairo_rectangle_t){0, top, MAX(left, 0), height});
  opf_cairo_fill_area(cr, self->theme.background, 0.5,
                      (cairo_rectangle_t){right, top, MAX(width - right, 0), height});
  opf_cairo_fill_area(cr, self->theme.accent, 0.2, (cairo_rectangle_t){left, 0, right - left, top});
  opf_cairo_fill_area(cr, self->theme.accent, 1, (cairo_rectangle_t){left - 1, 0, 1, height});
  opf_cairo_fill_area(cr, self->theme.accent, 1, (cairo_rectangle_t){right - 1, 0, 1, height});
}

static void paint_cursor(OpfChartArea *self, cairo_t *cr, int width, int height)
{
  guint index = opf_chart_find_cursor(self);
  gboolean has_focus = gtk_widget_has_visible_focus(self->canvas);
  GtkStyleContext *style = gtk_widget_get_style_context(self->canvas);

  if (index == OPF_NO_ITEM) {
    if (has_focus)
      gtk_render_focus(style, cr, 0, self->ruler_height, width, height - self->ruler_height);
    return;
  }
  const OpfChartBox *box = opf_chart_box(self, index);
  GdkRectangle area = opf_chart_box_area(self, box);
  double line = self->theme.high_contrast ? 3 : 2;

  if (box->kind == OPF_BOX_HEADING) {
    if (has_focus)
      gtk_render_focus(style, cr, area.x, area.y, area.width, area.height);
    return;
  }
  opf_cairo_set_colour(cr, opf_colour_mix(self->theme.text, self->theme.background, 0.15));
  cairo_set_line_width(cr, line);
  opf_cairo_rounded_rectangle(cr, area.x + line / 2, area.y + line / 2,
                              MAX(area.width - 1 - line, 0.1), area.height - 1 - line, 1.5);
  cairo_stroke(cr);
}

static void paint_emptiness(OpfChartArea *self, cairo_t *cr, int width, int height)
{
  gboolean is_filtered = opf_query_n_parts(self->data->filter->query) > 0;
  g_autoptr(PangoLayout) layout = opf_layout_of_text(
      self->canvas, is_filtered ? _("No Samples Match the Filter") : _("No Samples"));
  int label_width;

  pango_layout_get_pixel_size(layout, &label_width, NULL);
  opf_theme_set_ink(&self->theme, cr, 0.65);
  cairo_move_to(cr, floor((width - label_width) / 2.0), floor(height / 2.0));
  pango_cairo_show_layout(cr, layout);
}

gboolean opf_chart_draw(OpfChartArea *self, cairo_t *cr)
{
  int width = gtk_widget_get_allocated_width(self->canvas);
  int height = gtk_widget_get_allocated_height(self->canvas);
  GdkRectangle hovered = self->hovered;

  if (!self->data)
    return GDK_EVENT_STOP;
  if (!self->is_painted) {
    self->theme = opf_theme_of(self->canvas);
    opf_chart_paint_picture(self);
    self->is_painted = TRUE;
  }
  cairo_set_source_surface(cr, self->picture, 0, 0);
  cairo_paint(cr);
  if (self->data->chart->n_lanes == 0)
    paint_emptiness(self, cr, width, height);
  opf_cairo_fill_area(cr, self->theme.text, 0.12,
                      (cairo_rectangle_t){hovered.x, hovered.y, hovered.width, hovered.height});
  paint_cursor(self, cr, width, height);
  paint_ruler(self, cr, width);
  paint_range(self, cr, width, height);
  return GDK_EVENT_STOP;
}
