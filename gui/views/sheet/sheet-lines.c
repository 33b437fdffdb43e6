/* Keeps the lines of the sheet view's list, its cursor and its scroll position in step with the
 * rows. GTK spends some microseconds on each new line, so a long table gets its lines in slices,
 * and keeps them when it is sorted or updated. */
#include "views/sheet/sheet-private.h"

#define SLICE_US 6000
/* Lines that stay must be told that they have changed, and those at the end removed. For more than
 * so many of either, a new model is quicker. */
#define MAX_TOUCHED_LINES 1000

static guint count_lines(const OpfSheetView *self)
{
  return self->model ? opf_sheet_model_get_length(self->model) : 0;
}

static guint count_rows(const OpfSheetView *self)
{
  return self->rows ? self->rows->len : 0;
}

/* OPF_NONE if the row is not listed. */
static guint find_line(const OpfSheetView *self, guint32 row)
{
  for (guint line = 0; row != OPF_NONE && line < count_rows(self); line++)
    if (opf_sheet_view_row_at(self, line) == row)
      return line;
  return OPF_NONE;
}

static guint top_line(const OpfSheetView *self)
{
  g_autoptr(GtkTreePath) top = NULL;

  if (self->due_top != OPF_NONE)
    return self->due_top;
  return gtk_tree_view_get_visible_range(self->list, &top, NULL)
             ? (guint)gtk_tree_path_get_indices(top)[0]
             : 0;
}

static gboolean is_in_view(const OpfSheetView *self, const GtkTreePath *path)
{
  g_autoptr(GtkTreePath) first = NULL, last = NULL;
  return gtk_tree_view_get_visible_range(self->list, &first, &last) &&
         gtk_tree_path_compare(first, path) <= 0 && gtk_tree_path_compare(path, last) <= 0;
}

static void scroll_to(OpfSheetView *self, guint top)
{
  g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)top, -1);

  self->due_top = top >= count_lines(self) && top < count_rows(self) ? top : OPF_NONE;
  if (top < count_lines(self))
    gtk_tree_view_scroll_to_cell(self->list, path, NULL, TRUE, 0, 0);
}

static void put_cursor_on(OpfSheetView *self, guint line, gboolean scrolls)
{
  g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)line, -1);
  gboolean was_in_view = is_in_view(self, path);

  gtk_tree_view_set_cursor(self->list, path, NULL, FALSE);
  /* Only this gives the cursor a column, without which no cell says that it has the focus. */
  if (gtk_widget_has_focus(GTK_WIDGET(self->list)))
    gtk_widget_grab_focus(GTK_WIDGET(self->list));
  if (scrolls)
    gtk_tree_view_scroll_to_cell(self->list, path, NULL, !was_in_view, 0.7F, 0);
}

/* Shows the cursor if it is to be revealed, and else the line `top`. What has no line yet is due.
 */
static void place_cursor(OpfSheetView *self, guint top)
{
  guint line = find_line(self, self->cursor);
  gboolean has_line = line < count_lines(self);

  self->is_busy = TRUE;
  gtk_tree_selection_unselect_all(gtk_tree_view_get_selection(self->list));
  if (has_line)
    put_cursor_on(self, line, self->reveals_cursor);
  self->is_busy = FALSE;
  self->due_cursor = has_line ? OPF_NONE : line;
  if (has_line && self->reveals_cursor)
    self->due_top = OPF_NONE;
  else if (top != OPF_NONE)
    scroll_to(self, top);
  if (self->due_cursor == OPF_NONE && !self->is_arranging)
    self->reveals_cursor = FALSE;
}

void opf_sheet_view_reveal_cursor(OpfSheetView *self)
{
  self->reveals_cursor = TRUE;
  place_cursor(self, OPF_NONE);
}

static gboolean add_lines(gpointer view)
{
  OpfSheetView *self = view;
  gint64 end = g_get_monotonic_time() + SLICE_US;

  while (count_lines(self) < count_rows(self) && g_get_monotonic_time() < end)
    opf_sheet_model_set_length(self->model, count_lines(self) + 1);
  if (self->due_cursor < count_lines(self))
    place_cursor(self, top_line(self));
  else if (self->due_top < count_lines(self))
    scroll_to(self, self->due_top);
  if (count_lines(self) < count_rows(self))
    return G_SOURCE_CONTINUE;
  self->adding_lines = 0;
  return G_SOURCE_REMOVE;
}

static gboolean can_keep_lines(const OpfSheetView *self, const GArray *rows)
{
  return rows && rows->len > OPF_SHEET_LINES_AT_ONCE &&
         count_lines(self) >= OPF_SHEET_LINES_AT_ONCE &&
         count_lines(self) <= rows->len + MAX_TOUCHED_LINES &&
         opf_sheet_model_count_read(self->model) <= MAX_TOUCHED_LINES &&
         opf_sheet_view_has_columns(self);
}

static void set_rows(OpfSheetView *self, GArray *rows)
{
  g_clear_pointer(&self->rows, g_array_unref);
  self->rows = rows;
  opf_sheet_view_fit_columns(self);
}

static void keep_lines(OpfSheetView *self, GArray *rows)
{
  set_rows(self, rows);
  opf_sheet_model_set_length(self->model, MIN(count_lines(self), rows->len));
  opf_sheet_model_renew(self->model);
  gtk_widget_queue_draw(GTK_WIDGET(self->list));
}

static void replace_lines(OpfSheetView *self, GArray *rows)
{
  /* Each change of a column would visit every line. */
  gtk_tree_view_set_model(self->list, NULL);
  set_rows(self, rows);
  g_clear_object(&self->model);
  self->model = opf_sheet_model_new(MIN(count_rows(self), OPF_SHEET_LINES_AT_ONCE));
  gtk_tree_view_set_model(self->list, GTK_TREE_MODEL(self->model));
  /* A new model resets this. */
  gtk_tree_view_set_search_column(self->list, self->style == OPF_SHEET_VIEW_TABLE ? 0 : -1);
}

void opf_sheet_view_show_rows(OpfSheetView *self, GArray *rows)
{
  guint top = self->wants_top ? 0 : top_line(self);

  self->wants_top = FALSE;
  self->is_busy = TRUE;
  if (can_keep_lines(self, rows))
    keep_lines(self, rows);
  else
    replace_lines(self, rows);
  self->is_busy = FALSE;
  place_cursor(self, top);
  if (!self->adding_lines && count_lines(self) < count_rows(self))
    self->adding_lines = g_idle_add(add_lines, self);
  g_signal_emit_by_name(self, "changed");
}

void opf_sheet_view_forget_lines(OpfSheetView *self)
{
  g_clear_handle_id(&self->adding_lines, g_source_remove);
  g_clear_object(&self->model);
}
