/* The Time Chart page: each thread's stacks in the order of time. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_time_chart_view_new(OpfState *state);

/* Whether the open profile has the times that the page needs. */
gboolean opf_time_chart_view_applies(OpfState *state, GtkWidget *view);

/* Sets the query's time range to the times in view. */
void opf_time_chart_view_limit_query(GtkWidget *view, OpfQuery *query);
