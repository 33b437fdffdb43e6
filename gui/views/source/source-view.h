/* The source and assembly of the selected function. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_source_view_new(OpfState *state);
