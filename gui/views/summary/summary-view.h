/* The head of the results: the finding, what was recorded, and the choice of event. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_summary_view_new(OpfState *state);
