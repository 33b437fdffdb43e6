/* A bar that offers the user's recorded boot, until it is answered. It shows itself. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_boot_offer_new(OpfState *state);
