/* Whether the list of runs is shown. */
#pragma once

#include <gtk/gtk.h>

/* Adds the action win.show-runs. In a narrow window the sidebar leaves its room to the run until
 * the user asks for it, which changes no setting. It needs a wider one while `guide` is shown. */
void opf_sidebar_install(GtkApplicationWindow *window, GtkWidget *sidebar, GtkWidget *guide,
                         GSettings *settings);
