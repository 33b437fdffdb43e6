/* The open lab's guide, with a field under each question, and steps that tick themselves off. */
#pragma once

#include <gtk/gtk.h>

#include "state/lab-work.h"

/* It fills `steps`, a container elsewhere, with a button for each step. */
GtkWidget *opf_guide_view_new(OpfState *state, OpfLabWork *work, GtkContainer *steps);
