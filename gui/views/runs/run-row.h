/* One run in the list. */
#pragma once

#include <gtk/gtk.h>

#include "query/compare/repeats.h"
#include "state/runs.h"

/* `before` is the repeats of the state's baseline, or NULL if there is none. */
GtkWidget *opf_run_row_new(const OpfListedRun *run, OpfState *state, const OpfRepeats *before);

/* What stands above the group that `run` is in. */
GtkWidget *opf_run_group_header_new(const OpfListedRun *run);
