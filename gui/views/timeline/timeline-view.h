/* The strip of tracks above the pages. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_timeline_view_new(OpfState *state);
