/* Saves a time chart as SVG. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

/* Asks for a file, and writes to it what `query` shows of the open profile. */
void opf_chart_export(GtkWidget *widget, OpfState *state, const OpfQuery *query);
