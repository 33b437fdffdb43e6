/* Floats over the results: slow work with its progress, or else the state's latest notice. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_toast_new(OpfState *state);
