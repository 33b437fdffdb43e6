/* Sets its children side by side like words, and starts a new line where they would not fit. */
#pragma once

#include <gtk/gtk.h>

/* A shown container with `spacing` pixels between neighbours. Each line keeps to `align`, which is
 * GTK_ALIGN_START or GTK_ALIGN_END. What does not fit in `max_lines` is left out. */
GtkWidget *opf_wrap_box_new(int spacing, GtkAlign align, int max_lines);

/* Keeps all children in one line, in which the last ones are shortened first. */
void opf_wrap_box_set_single_line(GtkWidget *box, gboolean is_single_line);
