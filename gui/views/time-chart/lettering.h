/* Writes many short labels quickly. Each zoom brings hundreds of new ones, and shaping them with
 * Pango takes several frames' time. So ASCII is set from glyphs that were shaped once. */
#pragma once

#include <gtk/gtk.h>

typedef struct OpfLettering OpfLettering;

/* In the widget's font as it is now. The widget outlives it. */
OpfLettering *opf_lettering_new(GtkWidget *widget, PangoStyle style);
void opf_lettering_free(OpfLettering *self);

/* Writes as much of `text` as fits `width`, from the top left corner at the current point. A
 * function's name is first shortened. Returns the width that it took. */
int opf_lettering_write(OpfLettering *self, cairo_t *cr, const char *text, gboolean is_function,
                        int width);

/* Writes plain text so that it ends `width` after the current point, if it fits. */
void opf_lettering_write_at_end(OpfLettering *self, cairo_t *cr, const char *text, int width);
