#include "config.h"

#include "views/counters/counter-table.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "events/generic.h"
#include "present/messages/counter-text.h"
#include "widgets/cells.h"

/* More would make the table too slow to lay out. The totals list them all. */
#define MOST_COUNTER_COLUMNS 64

/* The store has these for each column of the view, after one for the row's tooltip. */
enum {
  FIELD_TEXT,
  FIELD_NUMBER, /* its share of the total, or a ratio */
  FIELD_STRONG, /* FALSE for dim text */
  N_FIELDS,
};

#define TOOLTIP 0

typedef enum {
  COLUMN_NAME,
  COLUMN_NUMBER,
  COLUMN_BAR,
  COLUMN_NOTE,
} ColumnKind;

static int field(guint column, int which)
{
  return 1 + (int)column * N_FIELDS + which;
}

static GtkListStore *start_table(GtkTreeView *table, guint n_columns)
{
  gtk_tree_view_set_model(table, NULL);
  while (gtk_tree_view_get_n_columns(table) > 0)
    gtk_tree_view_remove_column(table, gtk_tree_view_get_column(table, 0));

  g_autofree GType *types = g_new(GType, field(n_columns, 0));
  types[TOOLTIP] = G_TYPE_STRING;
  for (guint i = 0; i < n_columns; i++) {
    types[field(i, FIELD_TEXT)] = G_TYPE_STRING;
    types[field(i, FIELD_NUMBER)] = G_TYPE_DOUBLE;
    types[field(i, FIELD_STRONG)] = G_TYPE_BOOLEAN;
  }
  gtk_tree_view_set_tooltip_column(table, TOOLTIP);
  return gtk_list_store_newv(field(n_columns, 0), types);
}

static void add_column(GtkTreeView *table, const char *title, ColumnKind kind, gboolean sortable)
{
  guint index = gtk_tree_view_get_n_columns(table);
  gboolean is_number = kind == COLUMN_NUMBER || kind == COLUMN_BAR;
  GtkCellRenderer *cell = kind == COLUMN_BAR ? opf_cost_cell_new() : gtk_cell_renderer_text_new();
  GtkTreeViewColumn *column = gtk_tree_view_column_new_with_attributes(
      title, cell, "text", field(index, FIELD_TEXT), "sensitive", field(index, FIELD_STRONG), NULL);
  /* A header of its own, as a title's underscores would be taken for mnemonics. */
  gtk_tree_view_column_set_widget(
      column, g_object_new(GTK_TYPE_LABEL, "label", title, "visible", TRUE, NULL));

  g_object_set(cell, "xalign", is_number ? 1.0 : 0.0, "xpad", 8, NULL);
  gtk_tree_view_column_set_alignment(column, is_number ? 1 : 0);
  if (kind == COLUMN_BAR)
    gtk_tree_view_column_add_attribute(column, cell, "share", field(index, FIELD_NUMBER));
  if (kind == COLUMN_NOTE)
    g_object_set(cell, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  if (sortable)
    gtk_tree_view_column_set_sort_column_id(column,
                                            field(index, is_number ? FIELD_NUMBER : FIELD_TEXT));
  gtk_tree_view_column_set_expand(column, kind == COLUMN_NOTE);
  gtk_tree_view_append_column(table, column);
}

/* Takes `text`. */
static void set_cell(GtkListStore *store, GtkTreeIter *row, guint column, char *text, double number,
                     gboolean strong)
{
  gtk_list_store_set(store, row, field(column, FIELD_TEXT), text, field(column, FIELD_NUMBER),
                     number, field(column, FIELD_STRONG), strong, -1);
  g_free(text);
}

static void add_figure_row(GtkListStore *store, const OpfCounterFigure *figure,
                           gboolean with_spread)
{
  const OpfGenericEvent *generic = opf_generic_for_recorded(figure->name);
  const char *meaning = generic ? generic->explanation : "";
  gboolean counted = figure->state == OPF_COUNTER_COUNTED;
  g_autofree char *warning = opf_counter_figure_warning(figure);
  g_autofree char *tooltip = opf_text_brief_markup(*meaning ? meaning : warning);
  GtkTreeIter row;
  guint column = 0;

  gtk_list_store_insert_with_values(store, &row, -1, TOOLTIP, *tooltip ? tooltip : NULL, -1);
  set_cell(store, &row, column++, opf_text_brief(figure->name), 0, counted);
  set_cell(store, &row, column++, opf_counter_figure_text(figure), 0, counted);
  if (with_spread)
    set_cell(store, &row, column++, opf_spread_text(figure->value), 0, TRUE);
  set_cell(store, &row, column, g_strdup(*warning ? warning : meaning), 0, counted);
}

void opf_counter_table_show_total(GtkTreeView *table, const OpfCounterSummary *summary)
{
  const GArray *figures = summary->total.figures;
  gboolean with_spread = summary->n_runs > 1;
  g_autoptr(GtkListStore) store = start_table(table, 3 + with_spread);
  add_column(table, _("Counter"), COLUMN_NAME, FALSE);
  add_column(table, _("Value"), COLUMN_NUMBER, FALSE);
  if (with_spread)
    add_column(table, _("Spread"), COLUMN_NUMBER, FALSE);
  add_column(table, _("Meaning"), COLUMN_NOTE, FALSE);

  for (guint i = 0; i < figures->len; i++)
    add_figure_row(store, &g_array_index(figures, OpfCounterFigure, i), with_spread);
  gtk_tree_view_set_model(table, GTK_TREE_MODEL(store));
}

static void add_scope_row(GtkListStore *store, const OpfCounterScope *scope,
                          const OpfCounterScope *total, const GArray *shown)
{
  GtkTreeIter row;
  guint column = 0;
  gtk_list_store_append(store, &row);
  set_cell(store, &row, column++, opf_counter_scope_title(scope), 0, TRUE);
  for (guint i = 0; i < shown->len; i++) {
    guint index = g_array_index(shown, guint, i);
    const OpfCounterFigure *figure = &g_array_index(scope->figures, OpfCounterFigure, index);
    double whole = g_array_index(total->figures, OpfCounterFigure, index).value.mean;
    g_autofree char *value = opf_counter_figure_text(figure);
    g_autofree char *spread = opf_spread_text(figure->value);
    set_cell(store, &row, column++,
             g_strjoin("  ", value, figure->value.stddev > 0 ? spread : NULL, NULL),
             whole > 0 ? MIN(figure->value.mean / whole, 1) : 0,
             figure->state == OPF_COUNTER_COUNTED);
  }
  for (guint i = 0; i < total->metrics->len; i++) {
    const OpfMetric *metric =
        opf_counter_scope_metric(scope, g_array_index(total->metrics, OpfMetric, i).key);
    set_cell(store, &row, column++, metric ? opf_metric_text(metric) : g_strdup(""),
             metric ? metric->value : 0, TRUE);
  }
}

void opf_counter_table_show_scopes(GtkTreeView *table, const OpfCounterSummary *summary,
                                   const GArray *scopes)
{
  const OpfCounterScope *total = &summary->total;
  g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(guint));
  for (guint i = 0; i < total->figures->len && shown->len < MOST_COUNTER_COLUMNS; i++)
    if (g_array_index(total->figures, OpfCounterFigure, i).state == OPF_COUNTER_COUNTED)
      g_array_append_val(shown, i);

  g_autoptr(GtkListStore) store = start_table(table, 2 + shown->len + total->metrics->len);
  add_column(table, scopes == summary->threads ? _("Thread") : _("CPU"), COLUMN_NAME,
             scopes == summary->threads);
  for (guint i = 0; i < shown->len; i++) {
    guint index = g_array_index(shown, guint, i);
    g_autofree char *name =
        opf_text_brief(g_array_index(total->figures, OpfCounterFigure, index).name);
    add_column(table, name, COLUMN_BAR, TRUE);
  }
  for (guint i = 0; i < total->metrics->len; i++)
    add_column(table, g_array_index(total->metrics, OpfMetric, i).title, COLUMN_NUMBER, TRUE);
  add_column(table, "", COLUMN_NOTE, FALSE);

  for (guint i = 0; i < scopes->len; i++)
    add_scope_row(store, &g_array_index(scopes, OpfCounterScope, i), total, shown);
  if (scopes == summary->threads)
    gtk_tree_sortable_set_sort_column_id(GTK_TREE_SORTABLE(store), field(1, FIELD_NUMBER),
                                         GTK_SORT_DESCENDING);
  gtk_tree_view_set_model(table, GTK_TREE_MODEL(store));
}

char *opf_counter_table_text(GtkTreeView *table)
{
  GtkTreeModel *model = gtk_tree_view_get_model(table);
  guint n_columns = gtk_tree_view_get_n_columns(table);
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < n_columns; i++)
    g_string_append_printf(text, "%s%c",
                           gtk_tree_view_column_get_title(gtk_tree_view_get_column(table, (int)i)),
                           i + 1 < n_columns ? '\t' : '\n');

  GtkTreeIter row;
  for (gboolean more = gtk_tree_model_get_iter_first(model, &row); more;
       more = gtk_tree_model_iter_next(model, &row))
    for (guint i = 0; i < n_columns; i++) {
      g_autofree char *cell = NULL;
      gtk_tree_model_get(model, &row, field(i, FIELD_TEXT), &cell, -1);
      g_string_append_printf(text, "%s%c", cell ? cell : "", i + 1 < n_columns ? '\t' : '\n');
    }
  return g_string_free(text, FALSE);
}
