/* One run in the list. */
#pragma once

#include <gtk/gtk.h>

#include "state/runs.h"

/* The row's content. `baseline` may be empty. */
GtkWidget *opf_run_row_new(const OpfListedRun *run, const OpfDocument *baseline);
