/* Which rows the sheet view lists, in what order, and which is chosen. */
#include "config.h"

#include "views/sheet/sheet-private.h"

#include <glib/gi18n.h>

#include "present/search.h"
#include "query/work.h"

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
  guint8 *expanded; /* of a tree */
  guint column;
  gboolean descending;
} Arrangement;

static void free_arrangement(gpointer data)
{
  g_autofree Arrangement *arrangement = data;

  opf_sheet_unref(arrangement->sheet);
  g_clear_pointer(&arrangement->search, g_regex_unref);
  g_free(arrangement->expanded);
}

static gpointer arrange(gpointer data, const OpfProgress *progress, GError **error)
{
  const Arrangement *wanted = data;

  if (wanted->sheet->tree)
    return opf_sheet_outline(wanted->sheet, wanted->expanded, wanted->column, wanted->descending);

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

/* Takes `rows` and `expanded`, which is NULL unless the sheet is a tree's. */
static void show_sheet(OpfSheetView *self, const OpfSheet *sheet, GArray *rows, guint8 *expanded)
{
  const OpfTree *tree = sheet->tree;
  gboolean is_new_tree = tree && (!self->sheet || self->sheet->tree->inverted != tree->inverted);

  opf_sheet_view_forget_sheet(self);
  self->sheet = opf_sheet_ref(sheet);
  self->expanded = expanded;
  if (tree || self->style == OPF_SHEET_VIEW_PAGE)
    self->cursor = opf_sheet_view_find_selection(self);
  if (is_new_tree) {
    self->first_indent = 0;
    self->wants_top = TRUE;
  }
  opf_sheet_view_show_rows(self, rows);
  /* Bottom-up, the first level is the answer; top-down, it is only the way to it. */
  if (is_new_tree && !tree->inverted)
    opf_sheet_view_show_row(self, self->cursor);
}

static void on_arranged(gpointer view, gpointer rows, gpointer data)
{
  OpfSheetView *self = view;
  Arrangement *arranged = data;

  self->is_arranging = FALSE;
  if (arranged->sheet == self->sheet)
    opf_sheet_view_show_rows(self, rows);
  else
    show_sheet(self, arranged->sheet, rows, g_steal_pointer(&arranged->expanded));
}

static const OpfJobKind arrange_job = {
    N_("Sorting…"), arrange, on_arranged, free_arrangement, (GDestroyNotify)g_array_unref,
};

/* Takes `expanded`. */
static void start_arranging(OpfSheetView *self, guint8 *expanded)
{
  GRegex *search = self->style == OPF_SHEET_VIEW_PAGE ? opf_state_get_search(self->state) : NULL;
  Arrangement wanted = {opf_sheet_ref(self->newest), search ? g_regex_ref(search) : NULL, expanded,
                        opf_sheet_view_sort_column(self, self->newest), self->descending};

  self->is_arranging = TRUE;
  opf_jobs_start(opf_state_get_jobs(self->state), self, &arrange_job,
                 g_memdup2(&wanted, sizeof wanted));
}

static void stop_arranging(OpfSheetView *self)
{
  self->is_arranging = FALSE;
  opf_jobs_cancel(opf_state_get_jobs(self->state), self, &arrange_job);
}

/* `expanded` for another tree, in which the same branches are open. The caller frees. */
static guint8 *carry_expansion(const OpfSheetView *self, const OpfTree *tree)
{
  const OpfTree *old = self->sheet ? self->sheet->tree : NULL;
  guint8 *expanded = g_new0(guint8, tree->n_nodes);
  g_autofree guint32 *by_depth = old ? g_new0(guint32, old->max_depth + 1) : NULL;

  expanded[OPF_ROOT] = TRUE;
  for (guint32 node = 1; old && node < old->n_nodes;) {
    guint32 depth = old->nodes[node].depth;
    /* A fold that is opened shows all its frames. */
    gboolean is_open = self->expanded[opf_sheet_view_row_of_node(self, node)];
    by_depth[depth] = is_open ? opf_tree_find_like(tree, by_depth[depth - 1], old, node) : OPF_NONE;
    if (by_depth[depth] != OPF_NONE)
      expanded[by_depth[depth]] = TRUE;
    node = by_depth[depth] != OPF_NONE ? node + 1 : old->nodes[node].end;
  }
  return expanded;
}

/* The rows of the newest tree, unless they are so many that a job should sort them. */
static GArray *outline_if_short(OpfSheetView *self, const guint8 *expanded)
{
  const OpfSheet *sheet = self->newest;
  guint n_nodes = 0;

  for (guint32 node = OPF_ROOT; node < sheet->n_rows;
       node = expanded[sheet->folded[node].first] ? node + 1 : sheet->tree->nodes[node].end)
    if (++n_nodes > OPF_SHEET_LINES_AT_ONCE)
      return NULL;
  stop_arranging(self);
  return opf_sheet_outline(sheet, expanded, opf_sheet_view_sort_column(self, sheet),
                           self->descending);
}

void opf_sheet_view_show_outline(OpfSheetView *self)
{
  if (self->newest != self->sheet) {
    start_arranging(self, carry_expansion(self, self->newest->tree));
    return;
  }
  GArray *rows = outline_if_short(self, self->expanded);
  if (rows)
    opf_sheet_view_show_rows(self, rows);
  else
    start_arranging(self, g_memdup2(self->expanded, self->sheet->n_rows));
}

static void show_newest_tree(OpfSheetView *self)
{
  guint8 *expanded = carry_expansion(self, self->newest->tree);
  GArray *rows = outline_if_short(self, expanded);

  if (rows)
    show_sheet(self, self->newest, rows, expanded);
  else
    start_arranging(self, expanded);
}

void opf_sheet_view_rearrange(OpfSheetView *self)
{
  if (!self->newest)
    return;
  if (!self->newest->tree)
    start_arranging(self, NULL);
  else if (self->newest == self->sheet)
    opf_sheet_view_show_outline(self);
  else
    show_newest_tree(self);
}

void opf_sheet_view_set_sort_key(OpfSheetView *self, const char *sort_key)
{
  g_free(self->sort_key);
  self->sort_key = g_strdup(sort_key);
  self->descending = self->wants_top = TRUE;
}

void opf_sheet_view_sort_by(OpfSheetView *self, guint column)
{
  if (!self->sheet)
    return;

  const OpfSheetColumn *header = opf_sheet_column(self->sheet, column);
  gboolean descending = column == opf_sheet_view_sort_column(self, self->sheet)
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
  opf_sheet_view_reveal_cursor(self);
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
  stop_arranging(self);
  opf_sheet_view_forget_sheet(self);
  opf_sheet_view_show_rows(self, NULL);
}
