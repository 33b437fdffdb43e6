/* Offers the labs, in the empty window. */
#pragma once

#include <gtk/gtk.h>

#include "state/labs.h"

/* A card for each OpfLab of `labs`, which activates "win.lab" with the lab's id. */
GtkWidget *opf_lab_cards_new(const GPtrArray *labs);

/* The heading of a lab's guide, in the user's language. The caller frees. */
char *opf_lab_title(const OpfLab *lab);
