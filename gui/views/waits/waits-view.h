/* The Waits page: what the threads waited for, and each thread's account. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_waits_view_new(OpfState *state);
