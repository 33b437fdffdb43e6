/* How samples are taken: stacks, buffers, the kernel, and how a new profile is first split. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

GtkWidget *opf_settings_page_new(OpfState *state);
