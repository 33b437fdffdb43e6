/* Panes that stay as the user dragged them, also in the next window, and that Tab visits in order.
 */
#pragma once

#include <gtk/gtk.h>

/* `key` holds the first pane's size in pixels, or 0 for its natural size. */
void opf_split_remember_size(GtkPaned *paned, GSettings *settings, const char *key);

/* The keys hold the first pane's share of the whole, which stays as the window is resized: one for
 * panes side by side, and one for panes above each other. */
void opf_split_remember_share(GtkPaned *paned, GSettings *settings, const char *width_key,
                              const char *height_key);
