/* Shows the state's latest problem, with its remedies, until it is closed or overtaken. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_banner_new(OpfState *state);
