/* The actions that change the filter, the zoom and the selection, and their menu. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

/* Returns the button with the menu. The actions last as long as it does. */
GtkWidget *opf_filter_button_new(OpfState *state, GActionMap *actions);
