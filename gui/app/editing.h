/* Editing a file in the window: the pane's place, its keys, and how it keeps in step with a lab. */
#pragma once

#include "app/parts.h"

/* Puts the pane under `results`, a child of a GtkBox. It adds the action "edit-file", whose
 * parameter is a path and a line. */
void opf_editing_install(const OpfParts *parts, GtkWidget *results);
