/* The header bar's choice of what to measure. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_preset_button_new(OpfState *state);
