/* Cell renderers that make all tables look alike. */
#pragma once

#include <gtk/gtk.h>

/* A number at the right, over a bar. Set "text" and "share", a double from 0 to 1. With "signed",
 * the share is a change from -1 to 1, and has the colours of the differential flame graph. */
#define OPF_TYPE_COST_CELL (opf_cost_cell_get_type())
G_DECLARE_FINAL_TYPE(OpfCostCell, opf_cost_cell, OPF, COST_CELL, GtkCellRendererText)

GtkCellRenderer *opf_cost_cell_new(void);

/* A function's name, shortened to fit. Set "name" to the whole name as the profile has it, and
 * "category" to an OpfCategory for a dot in its colour, or to -1 for none. Let the column expand.
 */
#define OPF_TYPE_NAME_CELL (opf_name_cell_get_type())
G_DECLARE_FINAL_TYPE(OpfNameCell, opf_name_cell, OPF, NAME_CELL, GtkCellRendererText)

GtkCellRenderer *opf_name_cell_new(void);

/* GTK measures each cell's text whenever it paints it. These cells fill columns of fixed widths, so
 * they answer with this instead. */
static inline void opf_cell_get_any_width(GtkCellRenderer *cell, GtkWidget *widget, int *minimum,
                                          int *natural)
{
  if (minimum)
    *minimum = 1;
  if (natural)
    *natural = 1;
}
