/* The events and settings of the next recording. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

void opf_events_dialog_show(GtkWindow *parent, OpfState *state);
