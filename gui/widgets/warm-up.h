/* GTK loads styles, fonts and icons when it first shows a widget. For a window full of them that
 * stalls the main loop for a tenth of a second. */
#pragma once

#include <gtk/gtk.h>

/* Has that done for `widget` and all inside it, a little at a time, while the window is idle. */
void opf_warm_up(GtkWidget *widget);

/* Hides a container's children until it has been painted once, so that their first layout falls in
 * a turn of the main loop of its own. */
void opf_show_children_late(GtkContainer *container);
