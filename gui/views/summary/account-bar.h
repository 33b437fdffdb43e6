/* One bar that splits the run's time. A click on a part filters to it. It hides itself for a
 * profile without waits. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_account_bar_new(OpfState *state);
