/* Every event of this machine, grouped and searchable, with a box to tick beside each. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_catalogue_list_new(OpfState *state);
