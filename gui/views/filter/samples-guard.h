/* Shows a view while samples pass the filter, and otherwise why none does. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_samples_guard_new(OpfState *state, GtkWidget *view);
