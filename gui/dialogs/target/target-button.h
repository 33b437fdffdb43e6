/* The header bar's choice of what to record. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_target_button_new(OpfState *state);
