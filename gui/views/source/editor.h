/* Opens a source line in the user's editor, or in the window. No shell ever sees the path. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

/* Runs the editor command of the settings, in which %f stands for the file and %l for the line;
 * without %f the file comes last. An empty one means the desktop's text editor. `path` is
 * absolute. A failure is reported to `state`. */
void opf_editor_open(gpointer widget, OpfState *state, const char *path, guint32 line);

/* The same in the window's own pane. */
void opf_editor_open_here(gpointer widget, const char *path, guint32 line);
