/* The open profile against the baseline. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_compare_view_new(OpfState *state);
