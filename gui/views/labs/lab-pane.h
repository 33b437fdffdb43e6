/* The open lab, beside the work: its guide, what the compiler said, and the student's buttons. */
#pragma once

#include <gtk/gtk.h>

#include "state/lab-work.h"

/* It shows itself while a lab is open. Its buttons need the window's actions "run-lab",
 * "close-lab" and "export". */
GtkWidget *opf_lab_pane_new(OpfState *state, OpfLabWork *work);
