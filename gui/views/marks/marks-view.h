/* The Marks page: frame times against their budget, and tables of what the program marked. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_marks_view_new(OpfState *state);
