/* The events of the next recording, each with its controls, and what the machine says to them. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_chosen_list_new(OpfState *state);
