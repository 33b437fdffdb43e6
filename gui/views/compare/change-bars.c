#include "config.h"

#include "views/compare/change-bars.h"

#include <glib/gi18n.h>
#include <math.h>

#include "widgets/drawing.h"
#include "widgets/view.h"

#define THICKNESS 8
#define LEAST_LENGTH 3
#define WANTED_LENGTH 160

typedef struct {
  double share; /* of the longer bar */
  int trend;    /* -1 for less than before, 1 for more, and 0 for neither */
} Bar;

static gboolean draw_bar(GtkWidget *widget, cairo_t *cr, const Bar *bar)
{
  OpfTheme theme = opf_theme_of(widget);
  double length = fmax(bar->share * gtk_widget_get_allocated_width(widget), LEAST_LENGTH);
  double top = floor((gtk_widget_get_allocated_height(widget) - THICKNESS) / 2.0);

  if (bar->trend == 0)
    opf_theme_set_ink(&theme, cr, 0.35);
  else
    opf_cairo_set_colour(cr, opf_theme_mark(&theme, opf_palette_change(bar->trend, theme.dark)));
  opf_theme_fill_box(&theme, cr, (cairo_rectangle_t){0, top, length, THICKNESS},
                     fmin(THICKNESS, length) / 2);
  return GDK_EVENT_PROPAGATE;
}

static void free_bar(gpointer bar, GClosure *closure)
{
  g_free(bar);
}

static void add_bar(GtkGrid *grid, int row, const char *title, Bar bar)
{
  GtkWidget *label = opf_label_new(title, "caption");
  GtkWidget *area = g_object_new(GTK_TYPE_DRAWING_AREA, "visible", TRUE, "hexpand", TRUE,
                                 "width-request", WANTED_LENGTH, NULL);

  gtk_label_set_ellipsize(GTK_LABEL(label), PANGO_ELLIPSIZE_NONE);
  opf_widget_set_class(label, "dim-label", TRUE);
  /* The words beside the bars say the same. */
  atk_object_set_role(gtk_widget_get_accessible(area), ATK_ROLE_FILLER);
  g_signal_connect_data(area, "draw", G_CALLBACK(draw_bar), g_memdup2(&bar, sizeof bar), free_bar,
                        0);
  gtk_grid_attach(grid, label, 0, row, 1, 1);
  gtk_grid_attach(grid, area, 1, row, 1, 1);
}

GtkWidget *opf_change_bars_new(const OpfFigureChange *figure)
{
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "visible", TRUE, "column-spacing", 10, NULL);
  double longer = fmax(fmax(figure->before, figure->after), G_MINDOUBLE);
  int direction = figure->after < figure->before ? -1 : 1;

  add_bar(grid, 0, C_("run", "Before"), (Bar){figure->before / longer});
  add_bar(grid, 1, C_("run", "After"),
          (Bar){figure->after / longer, figure->verdict == OPF_VERDICT_REAL ? direction : 0});
  return GTK_WIDGET(grid);
}
