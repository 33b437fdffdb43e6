/* The line under the results while a recording runs, with Pause and Discard. */
#pragma once

#include <gtk/gtk.h>

#include "recorder/client.h"
#include "state/state.h"

GtkWidget *opf_status_bar_new(OpfState *state, OpfRecorder *recorder);
