/* The preferences. */
#pragma once

#include <gtk/gtk.h>

void opf_preferences_dialog_show(GtkWindow *parent, GSettings *settings);
