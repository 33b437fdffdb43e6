/* What the files of the sheet view share. */
#pragma once

#include "views/sheet/sheet-model.h"
#include "views/sheet/sheet-view.h"

/* So many lines can be sorted and listed without a pause that anyone would notice. */
#define OPF_SHEET_LINES_AT_ONCE 3000

struct _OpfSheetView {
  GtkScrolledWindow parent;
  OpfState *state;
  OpfSheetViewStyle style;
  GtkTreeView *list;

  OpfSheet *newest; /* the one to show, perhaps still being sorted */
  OpfSheet *sheet;  /* the one shown; it and `rows` are NULL together */
  GArray *rows;     /* the sheet's row for each line of the list */
  guint8 *expanded; /* by row, in a tree */
  guint32 cursor;   /* a row, or OPF_NONE */

  void (*sort_by)(OpfSheetView *self, guint column); /* for a click on a heading */
  char *sort_key;                                    /* NULL for the sheet's own order */
  gboolean descending;
  char *layout;          /* tells whether another sheet has the same columns */
  guint32 first_indent;  /* the depth that is drawn at the left edge */
  gboolean is_busy;      /* the cursor is being moved, and not by the user */
  gboolean wants_top;    /* the order has changed, so the scroll position means nothing */
  gboolean is_arranging; /* a job will bring other rows */

  OpfSheetModel *model; /* may have fewer lines than `rows`, while `adding_lines` runs */
  guint adding_lines;
  guint due_cursor, due_top; /* lines to go to once they are there, or OPF_NONE */
  gboolean reveals_cursor;   /* it is to be scrolled to, once it has a line */
};

static inline guint32 opf_sheet_view_row_at(const OpfSheetView *self, guint line)
{
  return self->rows && line < self->rows->len ? g_array_index(self->rows, guint32, line) : OPF_NONE;
}

/* The row that shows a tree's node: that of its fold, if it is in one. OPF_NONE gives OPF_NONE. */
static inline guint32 opf_sheet_view_row_of_node(const OpfSheetView *self, guint32 node)
{
  return node == OPF_NONE ? OPF_NONE : self->sheet->folded[node].first;
}

static inline guint32 opf_sheet_view_parent_row(const OpfSheetView *self, guint32 row)
{
  return opf_sheet_view_row_of_node(self, self->sheet->tree->nodes[row].parent);
}

/* Whether a tree's row has rows under it. */
static inline gboolean opf_sheet_view_is_branch(const OpfSheetView *self, guint32 row)
{
  return self->sheet->tree->nodes[row].end > row + 1 + self->sheet->folded[row].n_folded;
}

static inline gboolean opf_sheet_view_is_narrow(const OpfSheetView *self)
{
  return self->style == OPF_SHEET_VIEW_LINKS || self->style == OPF_SHEET_VIEW_LINE_LINKS;
}

/* sheet-lines.c */
/* Takes `rows`, which may be NULL. */
void opf_sheet_view_show_rows(OpfSheetView *self, GArray *rows);
void opf_sheet_view_reveal_cursor(OpfSheetView *self);
void opf_sheet_view_forget_lines(OpfSheetView *self);

/* sheet-rows.c */
/* Sorts and searches the newest sheet, in the background unless it is a tree with few open rows. */
void opf_sheet_view_rearrange(OpfSheetView *self);
/* Sorts by a column, or turns its order around. */
void opf_sheet_view_sort_by(OpfSheetView *self, guint column);
void opf_sheet_view_forget_sheet(OpfSheetView *self);
void opf_sheet_view_show_nothing(OpfSheetView *self);
/* The row of the state's selection, or OPF_NONE. */
guint32 opf_sheet_view_find_selection(const OpfSheetView *self);
/* Lists a tree's rows again, as `expanded` has them. The sheet that is shown stays for now. */
void opf_sheet_view_show_outline(OpfSheetView *self);
/* Selects what the cursor is on, in the state. */
void opf_sheet_view_choose(OpfSheetView *self);

/* sheet-branches.c */
void opf_sheet_view_set_expanded(OpfSheetView *self, guint32 row, gboolean expanded);

/* sheet-columns.c */
/* OPF_NONE for the sheet's own order. */
guint opf_sheet_view_sort_column(const OpfSheetView *self, const OpfSheet *sheet);
/* Whether the list has the columns that the sheet needs. */
gboolean opf_sheet_view_has_columns(const OpfSheetView *self);
void opf_sheet_view_fit_columns(OpfSheetView *self);
gboolean opf_sheet_view_is_on_expander(OpfSheetView *self, guint32 row, int x);
gboolean opf_sheet_view_is_link(OpfSheetView *self, guint32 row, GtkTreeViewColumn *column);
/* The pixels that a row's name has. */
int opf_sheet_view_name_room(OpfSheetView *self, guint32 row);
/* Shifts a deep tree to the left, so that the row's name has room. */
void opf_sheet_view_make_room(OpfSheetView *self, guint32 row);

/* sheet-list.c; its parent is the sheet view. */
#define OPF_TYPE_SHEET_LIST (opf_sheet_list_get_type())
G_DECLARE_FINAL_TYPE(OpfSheetList, opf_sheet_list, OPF, SHEET_LIST, GtkTreeView)

/* sheet-input.c and sheet-export.c */
void opf_sheet_view_connect_input(OpfSheetView *self);
void opf_sheet_view_add_actions(OpfSheetView *self);
