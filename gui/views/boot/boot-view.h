/* A recorded boot: what it waited for, and the process chart by unit. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_boot_view_new(OpfState *state);
gboolean opf_boot_view_applies(OpfState *state, GtkWidget *view);
