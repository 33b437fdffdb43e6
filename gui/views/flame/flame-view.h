/* The flame graph's page. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

#define OPF_TYPE_FLAME_VIEW (opf_flame_view_get_type())
G_DECLARE_FINAL_TYPE(OpfFlameView, opf_flame_view, OPF, FLAME_VIEW, GtkBox)

GtkWidget *opf_flame_view_new(OpfState *state);

/* See opf_flame_graph_to_picture(). */
cairo_surface_t *opf_flame_view_to_picture(OpfFlameView *self);
