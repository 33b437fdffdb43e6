/* Ties the labs into a window. */
#pragma once

#include "app/parts.h"

/* Adds "lab", which takes a lab's id, "run-lab" and "close-lab", and lists the labs in `menu`.
 * Returns the cards that offer them. `parts` lasts as long as the window. */
GtkWidget *opf_labs_add_to_window(OpfParts *parts, GMenu *menu);
