/* The Memory page: the heap over time, and its owners at a moment or over a range. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_memory_view_new(OpfState *state);

/* Whether the open profile has a heap to show. */
gboolean opf_memory_view_applies(OpfState *state, GtkWidget *view);
