/* Lets the user say where a source file has moved to. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

/* Asks for the file that was recorded as `path`, and adds what that teaches to the setting
 * "source-mappings". Without a path, it only says that there is none. */
void opf_locate_source(GtkWidget *widget, OpfState *state, const char *path);
