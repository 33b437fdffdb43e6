/* The list beside the manual's page: the contents, or what a search has found. */
#pragma once

#include <gtk/gtk.h>

#include "dialogs/manual/manual.h"

/* Fills `list` with the pages, or with the matches of `query` if that is not NULL. */
void opf_manual_sidebar_fill(GtkListBox *list, const OpfManual *manual, const char *query);

/* Where one of its rows leads. */
OpfManualPlace opf_manual_sidebar_get_place(GtkListBoxRow *row);
