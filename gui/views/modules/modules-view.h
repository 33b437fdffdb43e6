/* The profile's binaries. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_modules_view_new(OpfState *state);
