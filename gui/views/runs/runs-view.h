/* The sidebar of runs. */
#pragma once

#include <gtk/gtk.h>

#include "state/runs.h"

/* Adds "pin", "edit-run" and "trash" to `actions`; they act on the open run. */
GtkWidget *opf_runs_view_new(OpfState *state, OpfRuns *runs, GActionMap *actions);
