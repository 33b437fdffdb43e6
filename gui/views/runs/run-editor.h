/* Renames a saved run and edits its notes. */
#pragma once

#include <gtk/gtk.h>

#include "state/runs.h"

void opf_run_editor_show(GtkWindow *parent, OpfRuns *runs, const OpfListedRun *run);
