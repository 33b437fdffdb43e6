/* The source and assembly of the selected function.
 *
 * Signals:
 *   "arranged" ()   source or assembly was shown or hidden */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_source_view_new(OpfState *state);

/* Opens the line at the cursor in the user's editor; while the view is hidden, the selection's. */
void opf_source_view_open_editor(GtkWidget *view);

gboolean opf_source_view_shows_both(GtkWidget *view);
