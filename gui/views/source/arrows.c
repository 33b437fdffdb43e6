#include "views/source/arrows.h"

#include "widgets/drawing.h"

#define LANE_WIDTH 6
#define HEAD 5
#define MARGIN 6

static int address_width(GtkWidget *view, const OpfListing *listing)
{
  guint64 last = listing->rows[listing->n_rows - 1].instruction->address;
  int digits = 1;

  while (last >>= 4)
    digits++;
  return digits * opf_string_width(view, "0") + 2 * MARGIN;
}

int opf_arrows_width(GtkWidget *view, const OpfListing *listing)
{
  return address_width(view, listing) + (int)listing->n_lanes * LANE_WIDTH + HEAD + 2;
}

static void paint_address(GtkWidget *view, cairo_t *cr, guint64 address, const GdkRectangle *area)
{
  g_autofree char *text = g_strdup_printf("%" G_GINT64_MODIFIER "x", address);
  g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(view, text);

  cairo_move_to(cr, area->x + MARGIN, area->y + 1);
  pango_cairo_show_layout(cr, layout);
}

static void paint_lane(cairo_t *cr, const OpfListingRow *row, guint lane, const GdkRectangle *area)
{
  double right = area->x + area->width - 1;
  double x = right - HEAD - (lane + 1) * LANE_WIDTH + 2.5;
  int half = area->height / 2;
  double middle = area->y + half + 0.5;
  guint bit = 1U << lane;

  cairo_move_to(cr, x, row->lanes_up & bit ? area->y : middle);
  cairo_line_to(cr, x, row->lanes_down & bit ? area->y + area->height : middle);
  if (row->lane == lane || (row->lanes_in & bit)) {
    cairo_move_to(cr, x - 0.5, middle);
    cairo_line_to(cr, right, middle);
  }
  cairo_stroke(cr);
  if (row->lanes_in & bit) {
    cairo_move_to(cr, right + 1, middle);
    cairo_rel_line_to(cr, -HEAD, -3.5);
    cairo_rel_line_to(cr, 0, 7);
    cairo_fill(cr);
  }
}

void opf_arrows_paint(GtkWidget *view, cairo_t *cr, const OpfListing *listing, guint32 row,
                      guint32 current, const GdkRectangle *area)
{
  OpfTheme theme = opf_theme_of(view);

  if (row >= listing->n_rows)
    return;
  opf_theme_set_ink(&theme, cr, 0.55);
  cairo_set_line_width(cr, 1);
  paint_address(view, cr, listing->rows[row].instruction->address, area);
  for (guint lane = 0; lane < listing->n_lanes; lane++)
    paint_lane(cr, &listing->rows[row], lane, area);

  const OpfListingRow *jump = current < listing->n_rows ? &listing->rows[current] : NULL;
  if (jump && jump->lane < OPF_ARROW_LANES && row >= MIN(current, jump->target_row) &&
      row <= MAX(current, jump->target_row)) {
    opf_cairo_set_colour(cr, theme.accent);
    cairo_set_line_width(cr, 2);
    paint_lane(cr, &listing->rows[row], jump->lane, area);
  }
}
