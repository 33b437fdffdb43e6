#include "config.h"

#include "views/source/heat.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "events/simulated.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "widgets/drawing.h"

#define COLUMN_DIGITS 7
/* Further events get only the room that is left when the code is as wide as so many columns. */
#define CODE_COLUMNS 11
#define PADDING 5
#define MARK_HEIGHT 3

static void set_heat_colour(cairo_t *cr, double alpha)
{
  cairo_set_source_rgba(cr, 0.96, 0.42, 0.10, alpha);
}

static int column_width(GtkWidget *view)
{
  return COLUMN_DIGITS * opf_string_width(view, "0");
}

guint opf_heat_fit_events(GtkWidget *view, const OpfRowCosts *costs)
{
  int room = (gtk_widget_get_allocated_width(view) / MAX(column_width(view), 1) - CODE_COLUMNS) / 2;
  return costs ? (guint)CLAMP(room, 1, (int)costs->events->len) : 1;
}

int opf_heat_columns_width(GtkWidget *view, const OpfRowCosts *costs)
{
  return 2 * column_width(view) * (int)opf_heat_fit_events(view, costs);
}

static void show_at_right(cairo_t *cr, PangoLayout *layout, const char *text, int x, int y,
                          int width)
{
  pango_layout_set_text(layout, text, -1);
  pango_layout_set_width(layout, (width - PADDING) * PANGO_SCALE);
  pango_layout_set_alignment(layout, PANGO_ALIGN_RIGHT);
  pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
  cairo_move_to(cr, x, y);
  pango_cairo_show_layout(cr, layout);
}

static void paint_share(const OpfTheme *theme, cairo_t *cr, PangoLayout *layout, double weight,
                        double whole, double strength, const GdkRectangle *cell)
{
  if (weight <= 0 || whole <= 0)
    return;
  g_autofree char *text = opf_format_share(weight, whole);

  cairo_save(cr);
  set_heat_colour(cr, strength);
  opf_theme_fill_bar(theme, cr,
                     (cairo_rectangle_t){cell->x + 2, cell->y + 1,
                                         MAX(2, (cell->width - 3) * MIN(weight / whole, 1)),
                                         cell->height - 2});
  cairo_restore(cr);
  show_at_right(cr, layout, text, cell->x, cell->y + 1, cell->width);
}

void opf_heat_paint_columns(GtkWidget *view, cairo_t *cr, const OpfRowCosts *costs, guint32 row,
                            const GdkRectangle *area)
{
  const OpfRowCost *item = opf_row_costs_find(costs, row);
  if (!item)
    return;

  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(view, NULL);
  GdkRectangle cell = {area->x, area->y, column_width(view), area->height};
  OpfTheme theme = opf_theme_of(view);
  double strength = 0.25 + (theme.high_contrast ? 0 : 0.4 * opf_row_costs_glow(costs, item));

  for (guint event = 0; event < opf_heat_fit_events(view, costs); event++) {
    double whole = opf_row_costs_whole(costs, event);
    paint_share(&theme, cr, layout, item->costs[event].total, whole, strength, &cell);
    cell.x += cell.width;
    paint_share(&theme, cr, layout, item->costs[event].self, whole, strength, &cell);
    cell.x += cell.width;
  }
}

void opf_heat_paint_titles(GtkWidget *view, GtkWidget *titles, cairo_t *cr,
                           const OpfRowCosts *costs)
{
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(titles, "0");
  guint n_events = opf_heat_fit_events(view, costs);
  int width = column_width(view), height;

  pango_layout_get_pixel_size(layout, NULL, &height);
  int y = (gtk_widget_get_allocated_height(titles) + (n_events > 1 ? 0 : -height)) / 2;
  for (guint event = 0; event < n_events; event++) {
    int x = 2 * width * (int)event;
    show_at_right(cr, layout, _("Total"), x, y, width);
    show_at_right(cr, layout, _("Self"), x + width, y, width);
    if (n_events > 1) {
      const OpfSiteCosts *sites = costs->events->pdata[event];
      const OpfSimulatedEvent *simulated = opf_simulated_event(sites->filter->event);
      g_autofree char *name =
          opf_text_plain(simulated ? _(simulated->heading) : opf_event_title(sites->filter->event));
      show_at_right(cr, layout, name, x, y - height, 2 * width);
    }
  }
}

void opf_heat_paint_row(cairo_t *cr, const OpfRowCosts *costs, guint32 row,
                        const GdkRectangle *area)
{
  const OpfRowCost *item = opf_row_costs_find(costs, row);

  if (item) {
    set_heat_colour(cr, 0.18 * opf_row_costs_glow(costs, item));
    gdk_cairo_rectangle(cr, area);
    cairo_fill(cr);
  }
}

void opf_heat_paint_marks(GtkWidget *scrollbar, cairo_t *cr, const OpfRowCosts *costs,
                          guint32 n_rows)
{
  int width = gtk_widget_get_allocated_width(scrollbar);
  int room = gtk_widget_get_allocated_height(scrollbar) - MARK_HEIGHT;

  for (guint i = 0; costs && i < costs->hot->len; i++) {
    const OpfRowCost *item = &g_array_index(costs->hot, OpfRowCost, i);
    if (item->row >= n_rows)
      continue;
    set_heat_colour(cr, 0.35 + 0.65 * opf_row_costs_glow(costs, item));
    cairo_rectangle(cr, 2, (int)(room * (item->row + 0.5) / n_rows), width - 3, MARK_HEIGHT);
    cairo_fill(cr);
  }
}
