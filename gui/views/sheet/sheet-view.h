/* A table that shows an OpfSheet of any length, flat or a tree. It sorts, copies and exports, and
 * selects in the state what the user chooses.
 *
 * Signals:
 *   "changed" ()   other rows are shown
 *   "cursor-moved" ()   the user has gone to another row
 *   "link-clicked" (guint row)   the user has clicked a cell of a column that `is_link`
 *   "fold-activated" (guint row)   the user wants a tree's folded row unfolded
 *   "toggled" (guint row)   the user has clicked a row's check box */
#pragma once

#include <gtk/gtk.h>

#include "present/sheets/sheet.h"
#include "state/state.h"

typedef enum {
  /* Follows the state's selection and search. */
  OPF_SHEET_VIEW_PAGE,
  /* Looks like a page, for rows that are no functions. Typing goes to a row by its name. */
  OPF_SHEET_VIEW_TABLE,
  /* For a narrow pane: it shows shares alone, and selects on a click or on Enter. */
  OPF_SHEET_VIEW_LINKS,
  /* The same, where a link leads to the row's line. */
  OPF_SHEET_VIEW_LINE_LINKS,
} OpfSheetViewStyle;

#define OPF_TYPE_SHEET_VIEW (opf_sheet_view_get_type())
G_DECLARE_FINAL_TYPE(OpfSheetView, opf_sheet_view, OPF, SHEET_VIEW, GtkScrolledWindow)

/* `name` is for screen readers. Until the user chooses, it is sorted by the column `sort_key`.
 * With NULL, the rows keep their order. */
OpfSheetView *opf_sheet_view_new(OpfState *state, OpfSheetViewStyle style, const char *name,
                                 const char *sort_key);

/* Takes a reference; NULL empties the table. The branches that were open in a tree stay open. */
void opf_sheet_view_set_sheet(OpfSheetView *self, const OpfSheet *sheet);

/* Sorts by a column, largest first, from the next sheet on. */
void opf_sheet_view_set_sort_key(OpfSheetView *self, const char *sort_key);

/* The sheet that is shown, or NULL. The one that was set last may still be being sorted. */
const OpfSheet *opf_sheet_view_get_sheet(OpfSheetView *self);

/* The row under the cursor, or OPF_NONE. */
guint32 opf_sheet_view_get_cursor(OpfSheetView *self);

/* Moves the cursor, and opens the branches that hide it. */
void opf_sheet_view_show_row(OpfSheetView *self, guint32 row);

/* "12 rows", or "3 of 12 rows match" during a search. The caller frees. */
char *opf_sheet_view_describe_rows(OpfSheetView *self);

/* In a tree, opens the heaviest branch under the cursor and selects its end. */
void opf_sheet_view_expand_hot_path(OpfSheetView *self);
void opf_sheet_view_collapse_all(OpfSheetView *self);

/* A new box with the buttons that copy and export the table. */
GtkWidget *opf_sheet_view_new_buttons(OpfSheetView *self);
