/* The parts of the filter as chips that can be removed. Hidden while there is none. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_chips_view_new(OpfState *state);
