/* The open lab, beside the work: its guide, how far the student is, and the student's buttons. */
#pragma once

#include <gtk/gtk.h>

#include "state/lab-work.h"

/* It shows itself while a lab is open. Its buttons need the window's actions "run-lab",
 * "simulate-lab", "edit-file", "close-lab" and "export". */
GtkWidget *opf_lab_pane_new(OpfState *state, OpfLabWork *work);
