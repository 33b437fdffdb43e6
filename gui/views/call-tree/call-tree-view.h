/* The call tree. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_call_tree_view_new(OpfState *state);
