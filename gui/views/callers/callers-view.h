/* The callers and callees of the selected function. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_callers_view_new(OpfState *state);
