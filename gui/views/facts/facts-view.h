/* What ran, when and where. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_facts_view_new(OpfState *state);
