/* Paints costs: the columns beside the code, their titles, and the marks on the scroll bar. */
#pragma once

#include "views/source/row-costs.h"

/* `view` is the text view, whose font sets the widths. `costs` may be NULL throughout. */

/* How many events have room for their columns, with most of the width left to the code. */
guint opf_heat_fit_events(GtkWidget *view, const OpfRowCosts *costs);
int opf_heat_columns_width(GtkWidget *view, const OpfRowCosts *costs);

/* These two write in the context's colour. */
void opf_heat_paint_columns(GtkWidget *view, cairo_t *cr, const OpfRowCosts *costs, guint32 row,
                            const GdkRectangle *area);
void opf_heat_paint_titles(GtkWidget *view, GtkWidget *titles, cairo_t *cr,
                           const OpfRowCosts *costs);

/* Tints a row of the text by its heat. */
void opf_heat_paint_row(cairo_t *cr, const OpfRowCosts *costs, guint32 row,
                        const GdkRectangle *area);

void opf_heat_paint_marks(GtkWidget *scrollbar, cairo_t *cr, const OpfRowCosts *costs,
                          guint32 n_rows);
