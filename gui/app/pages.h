/* The workspace's pages. A page shows only while it has something to say, or once it is asked for.
 * Some share one tab, and are listed at its side. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

typedef struct OpfPages OpfPages;

/* Fills `notebook`, and calls `switched` with `data` when another tab is chosen. Free it before the
 * notebook is destroyed. */
OpfPages *opf_pages_new(GtkNotebook *notebook, OpfState *state, GCallback switched, gpointer data);
void opf_pages_free(OpfPages *self);

/* Shows and hides tabs for the open profile. */
void opf_pages_update(OpfPages *self, OpfChanges changes);

/* Names are such as "flame". */
void opf_pages_go_to(OpfPages *self, const char *name);
const char *opf_pages_get_current(const OpfPages *self);
GtkWidget *opf_pages_get_view(const OpfPages *self, const char *name);

/* Whether the present page is about functions, so that source and callers belong with it. */
gboolean opf_pages_show_stacks(const OpfPages *self);
