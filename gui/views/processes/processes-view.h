/* The process chart. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_processes_view_new(OpfState *state);
