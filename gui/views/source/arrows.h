/* Paints the addresses and the jump arrows beside a listing. `view` is its text view. */
#pragma once

#include <gtk/gtk.h>

#include "query/annotate/listing.h"

int opf_arrows_width(GtkWidget *view, const OpfListing *listing);

/* Paints in the context's colour. The arrow that starts at row `current` stands out. */
void opf_arrows_paint(GtkWidget *view, cairo_t *cr, const OpfListing *listing, guint32 row,
                      guint32 current, const GdkRectangle *area);
