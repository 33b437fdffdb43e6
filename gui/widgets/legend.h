/* A legend that is set as text. It is an array with the Pango markup of each key. */
#pragma once

#include <gtk/gtk.h>

#include "present/colours/colour.h"

GPtrArray *opf_legend_new(void);

/* These add a key for an area and for a line. `title` is plain text. */
void opf_legend_append(GPtrArray *legend, OpfColour colour, const char *title);
void opf_legend_append_line(GPtrArray *legend, OpfColour colour, const char *title);

/* The markup of all keys, side by side. The caller frees. */
char *opf_legend_markup(const GPtrArray *legend);

/* A new layout with as many of the first keys as fit in `width`. */
PangoLayout *opf_legend_fit(const GPtrArray *legend, GtkWidget *widget, int width);
