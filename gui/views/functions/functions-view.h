/* The table of functions. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_functions_view_new(OpfState *state);
