/* A flame graph of any OpfTree, differential ones included. It scrolls, zooms, has tooltips, takes
 * the keyboard and speaks to screen readers. It follows and sets the state's selection, by name if
 * its tree is of another profile, and shows the state's search. All graphs share the state's zoom,
 * so those side by side move together. */
#pragma once

#include <gtk/gtk.h>

#include "query/tree/tree.h"
#include "state/state.h"

#define OPF_TYPE_FLAME_GRAPH (opf_flame_graph_get_type())
G_DECLARE_FINAL_TYPE(OpfFlameGraph, opf_flame_graph, OPF, FLAME_GRAPH, GtkBox)

/* `name` is for screen readers. */
GtkWidget *opf_flame_graph_new(OpfState *state, const char *name);

/* Takes a reference. NULL shows nothing. */
void opf_flame_graph_set_tree(OpfFlameGraph *self, const OpfTree *tree);

/* A picture of the graph as it is zoomed and searched, with all its rows, or NULL without a tree.
 * The caller destroys it. */
cairo_surface_t *opf_flame_graph_to_picture(OpfFlameGraph *self);
