/* The Latency page: how regularly each periodic thread ran, and its outliers. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_latency_view_new(OpfState *state);
gboolean opf_latency_view_applies(OpfState *state, GtkWidget *view);
