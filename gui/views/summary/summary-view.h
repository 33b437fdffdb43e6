/* The head of the results: the finding, what was recorded, and the choice of event. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_summary_view_new(OpfState *state);

/* For a low window: the facts of the run stand beside the finding, and the others share a line. */
void opf_summary_view_set_compact(GtkWidget *view, gboolean is_compact);
