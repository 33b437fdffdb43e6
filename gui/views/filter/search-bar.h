/* Searches for functions, says what share they have, and steps through them. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

/* Adds "find", "find-next" and "find-previous" to `actions`. */
GtkWidget *opf_search_bar_new(OpfState *state, GActionMap *actions);
