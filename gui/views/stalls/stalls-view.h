/* The Stalls page: the long turns of event loops, by cause or one by one. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_stalls_view_new(OpfState *state);
gboolean opf_stalls_view_applies(OpfState *state, GtkWidget *view);
