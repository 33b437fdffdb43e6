/* GTK loads styles, fonts and icons when it first shows a widget. For a window full of them that
 * stalls the main loop for a tenth of a second. */
#pragma once

#include <gtk/gtk.h>

/* Has that done for `widget` and all inside it, a little at a time, while the window is idle. */
void opf_warm_up(GtkWidget *widget);
