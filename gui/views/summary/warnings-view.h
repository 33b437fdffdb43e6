/* Why the open profile may mislead, each reason with its remedy. Hidden while there is none. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_warnings_view_new(OpfState *state);
