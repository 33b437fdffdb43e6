/* Why the open profile may mislead, each reason with its remedy. The view is a banner, for one that
 * makes the headline wrong. The others are notes, behind a button that counts them. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_warnings_view_new(OpfState *state);

/* The button, for the caller to place. Like the banner, it hides while it has nothing to say. */
GtkWidget *opf_warnings_view_get_notes(GtkWidget *view);
