/* What this machine allows, and why. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

void opf_diagnostics_dialog_show(GtkWindow *parent, OpfState *state);
