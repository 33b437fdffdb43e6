/* Which rows the sheet view lists, in what order, and where its cursor is. */
#include "config.h"

#include "views/sheet/sheet-private.h"

#include <glib/gi18n.h>

#include "present/search.h"
#include "query/work.h"
#include "views/sheet/sheet-model.h"

/* OPF_NONE for the sheet's own order. */
static guint sort_column(const OpfSheetView *self, const OpfSheet *sheet)
{
  if (!self->sort_key)
    return OPF_NONE;

  guint column = opf_sheet_find_column(sheet, self->sort_key);

  if (column != OPF_NONE && (opf_sheet_column(sheet, column)->audience & OPF_FOR_PEOPLE))
    return column;
  for (column = 1; column < sheet->columns->len; column++)
    if (opf_sheet_column(sheet, column)->audience & OPF_FOR_PEOPLE)
      return column;
  return 0;
}

static void sort_by(OpfSheetView *self, guint column);

void opf_sheet_view_fit_columns(OpfSheetView *self)
{
  if (self->rows)
    opf_sheet_view_update_columns(self, sort_column(self, self->sheet), sort_by);
}

static gboolean is_in_view(const OpfSheetView *self, const GtkTreePath *path)
{
  g_autoptr(GtkTreePath) first = NULL, last = NULL;
  return gtk_tree_view_get_visible_range(self->list, &first, &last) &&
         gtk_tree_path_compare(first, path) <= 0 && gtk_tree_path_compare(path, last) <= 0;
}

static void place_cursor(OpfSheetView *self, gboolean scrolls)
{
  guint line = 0;

  while (line < self->rows->len && opf_sheet_view_row_at(self, line) != self->cursor)
    line++;
  self->is_busy = TRUE;
  gtk_tree_selection_unselect_all(gtk_tree_view_get_selection(self->list));
  if (line < self->rows->len) {
    g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)line, -1);
    gboolean was_in_view = is_in_view(self, path);
    gtk_tree_view_set_cursor(self->list, path, NULL, FALSE);
    /* Only this gives the cursor a column, without which no cell says that it has the focus. */
    if (gtk_widget_has_focus(GTK_WIDGET(self->list)))
      gtk_widget_grab_focus(GTK_WIDGET(self->list));
    if (scrolls)
      gtk_tree_view_scroll_to_cell(self->list, path, NULL, !was_in_view, 0.7F, 0);
  }
  self->is_busy = FALSE;
}

/* Takes `rows`. A new model is far quicker than a signal for each row. */
static void show_rows(OpfSheetView *self, GArray *rows)
{
  g_autoptr(GtkTreeModel) model = opf_sheet_model_new(rows ? rows->len : 0);
  g_autoptr(GtkTreePath) top = NULL;

  if (self->wants_top || !gtk_tree_view_get_visible_range(self->list, &top, NULL))
    top = gtk_tree_path_new_first();
  self->wants_top = FALSE;
  self->is_busy = TRUE;
  /* Each change of a column would visit every row. */
  gtk_tree_view_set_model(self->list, NULL);
  g_clear_pointer(&self->rows, g_array_unref);
  self->rows = rows;
  opf_sheet_view_fit_columns(self);
  gtk_tree_view_set_model(self->list, model);
  /* A new model resets this. */
  gtk_tree_view_set_search_column(self->list, self->style == OPF_SHEET_VIEW_TABLE ? 0 : -1);
  self->is_busy = FALSE;
  if (rows) {
    place_cursor(self, FALSE);
    if ((guint)gtk_tree_path_get_indices(top)[0] < rows->len)
      gtk_tree_view_scroll_to_cell(self->list, top, NULL, TRUE, 0, 0);
  }
  g_signal_emit_by_name(self, "changed");
}

void opf_sheet_view_show_outline(OpfSheetView *self)
{
  show_rows(self, opf_sheet_outline(self->sheet, self->expanded, sort_column(self, self->sheet),
                                    self->descending));
}

static gboolean row_is_selected(const OpfSheetView *self, guint32 row)
{
  const OpfSelection *selection = opf_state_get_selection(self->state);
  const OpfProfile *profile = opf_state_get_profile(self->state);
  OpfSheetSubject subject = opf_sheet_subject(self->sheet, row);

  if (subject.function == OPF_NONE || subject.function != selection->function)
    return FALSE;
  return subject.location == OPF_NONE || selection->file == OPF_NONE ||
         (subject.location < profile->n_locations &&
          profile->locations[subject.location].line == selection->line);
}

guint32 opf_sheet_view_find_selection(const OpfSheetView *self)
{
  const OpfSelection *selection = opf_state_get_selection(self->state);
  const OpfTree *tree = self->sheet->tree;

  if (tree) {
    gboolean is_whole = FALSE;
    guint32 node = selection->path
                       ? opf_tree_find_path(tree, (const char *const *)selection->path, &is_whole)
                       : OPF_NONE;
    return opf_sheet_view_row_of_node(
        self, is_whole ? node : opf_tree_find_function(tree, selection->function));
  }
  for (guint32 row = 0; row < self->sheet->n_rows; row++)
    if (row_is_selected(self, row))
      return row;
  return OPF_NONE;
}

typedef struct {
  OpfSheet *sheet;
  GRegex *search;
  guint column;
  gboolean descending;
} Arrangement;

static void free_arrangement(gpointer data)
{
  g_autofree Arrangement *arrangement = data;

  opf_sheet_unref(arrangement->sheet);
  g_clear_pointer(&arrangement->search, g_regex_unref);
}

static gpointer arrange(gpointer data, const OpfProgress *progress, GError **error)
{
  const Arrangement *wanted = data;
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(guint32));

  for (guint32 row = 0; row < wanted->sheet->n_rows; row++) {
    if (opf_should_stop(row, progress->cancellable, error))
      return NULL;
    if (!wanted->search ||
        opf_search_matches(wanted->search, opf_sheet_get(wanted->sheet, row, 0).text))
      g_array_append_val(rows, row);
  }
  if (wanted->column != OPF_NONE)
    opf_sheet_sort(wanted->sheet, rows, wanted->column, wanted->descending);
  return g_steal_pointer(&rows);
}

static void on_arranged(gpointer view, gpointer rows, gpointer data)
{
  OpfSheetView *self = view;
  g_autoptr(OpfSheet) earlier = self->sheet;

  self->sheet = opf_sheet_ref(((const Arrangement *)data)->sheet);
  g_clear_pointer(&self->rows, g_array_unref);
  if (earlier != self->sheet)
    self->cursor =
        self->style == OPF_SHEET_VIEW_PAGE ? opf_sheet_view_find_selection(self) : OPF_NONE;
  show_rows(self, rows);
}

static const OpfJobKind arrange_job = {
    N_("Sorting…"), arrange, on_arranged, free_arrangement, (GDestroyNotify)g_array_unref,
};

void opf_sheet_view_rearrange(OpfSheetView *self)
{
  GRegex *search = self->style == OPF_SHEET_VIEW_PAGE ? opf_state_get_search(self->state) : NULL;

  if (!self->newest)
    return;
  if (self->newest->tree) {
    opf_sheet_view_show_outline(self);
    return;
  }
  Arrangement wanted = {opf_sheet_ref(self->newest), search ? g_regex_ref(search) : NULL,
                        sort_column(self, self->newest), self->descending};
  opf_jobs_start(opf_state_get_jobs(self->state), self, &arrange_job,
                 g_memdup2(&wanted, sizeof wanted));
}

void opf_sheet_view_set_sort_key(OpfSheetView *self, const char *sort_key)
{
  g_free(self->sort_key);
  self->sort_key = g_strdup(sort_key);
  self->descending = self->wants_top = TRUE;
}

static void sort_by(OpfSheetView *self, guint column)
{
  if (!self->sheet)
    return;

  const OpfSheetColumn *header = opf_sheet_column(self->sheet, column);
  gboolean descending = column == sort_column(self, self->sheet)
                            ? !self->descending
                            : !opf_sheet_column_is_text(header);
  opf_sheet_view_set_sort_key(self, header->key);
  self->descending = descending;
  opf_sheet_view_rearrange(self);
}

/* Opens those that hide the row. */
static void open_branches(OpfSheetView *self, guint32 row)
{
  const OpfNode *nodes = self->sheet->tree->nodes;
  gboolean was_hidden = FALSE;

  for (guint32 node = nodes[row].parent; node != OPF_NONE; node = nodes[node].parent) {
    was_hidden |= !self->expanded[node];
    self->expanded[node] = TRUE;
  }
  opf_sheet_view_make_room(self, row);
  if (was_hidden)
    opf_sheet_view_show_outline(self);
}

void opf_sheet_view_show_row(OpfSheetView *self, guint32 row)
{
  self->cursor = self->sheet->tree ? opf_sheet_view_row_of_node(self, row) : row;
  if (self->sheet->tree && row != OPF_NONE)
    open_branches(self, self->cursor);
  place_cursor(self, TRUE);
}

void opf_sheet_view_choose(OpfSheetView *self)
{
  const OpfProfile *profile = opf_state_get_profile(self->state);
  OpfSheetSubject subject = opf_sheet_subject(self->sheet, self->cursor);

  /* The state can be a profile ahead of the table for a moment. */
  if (!profile || subject.function >= profile->n_functions)
    return;
  self->is_busy = TRUE;
  if (self->sheet->tree) {
    g_auto(GStrv) path = opf_tree_path(self->sheet->tree, self->cursor);
    opf_state_select_path(self->state, subject.function, (const char *const *)path);
  } else if (subject.location < profile->n_locations && self->style != OPF_SHEET_VIEW_LINKS) {
    const OpfLocation *location = &profile->locations[subject.location];
    opf_state_select_line(self->state, subject.function, location->file, location->line);
  } else {
    opf_state_select(self->state, subject.function);
  }
  self->is_busy = FALSE;
}

void opf_sheet_view_forget_sheet(OpfSheetView *self)
{
  g_clear_pointer(&self->rows, g_array_unref);
  g_clear_pointer(&self->sheet, opf_sheet_unref);
  g_clear_pointer(&self->expanded, g_free);
  self->cursor = OPF_NONE;
}

void opf_sheet_view_show_nothing(OpfSheetView *self)
{
  opf_jobs_cancel(opf_state_get_jobs(self->state), self, &arrange_job);
  opf_sheet_view_forget_sheet(self);
  show_rows(self, NULL);
}
