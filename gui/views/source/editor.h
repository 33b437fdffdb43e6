/* Opens a source line in the user's editor. No shell ever sees the path. */
#pragma once

#include <gtk/gtk.h>

/* In `command`, %f stands for the file and %l for the line; without %f the file comes last. An
 * empty one means the desktop's text editor. `path` is absolute. */
gboolean opf_editor_open(GtkWidget *widget, const char *command, const char *path, guint32 line,
                         GError **error);
