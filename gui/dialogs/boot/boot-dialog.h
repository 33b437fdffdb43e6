/* Arms the recording of the next boot, cancels it, and opens the last one. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

void opf_boot_dialog_show(GtkWindow *parent, OpfState *state);
