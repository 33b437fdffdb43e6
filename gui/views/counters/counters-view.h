/* The counters of a run. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_counters_view_new(OpfState *state);
