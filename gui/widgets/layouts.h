/* Laid-out text in a widget's font. Shaping text is most of the cost of painting a graph or a
 * table, so each widget keeps its recent layouts. All of this is for the main thread. */
#pragma once

#include <gtk/gtk.h>

/* These return a reference to a shared layout, which must not be changed. */
PangoLayout *opf_layout_of_text(gpointer widget, const char *text);

/* The longest form of a function's name that fits `width` pixels. */
PangoLayout *opf_layout_of_name(gpointer widget, const char *name, int width, PangoStyle style);
