#include "config.h"

#include "views/modules/module-table.h"

#include <glib/gi18n.h>

#include "base/brief.h"
#include "present/messages/amounts.h"
#include "present/messages/wordings.h"
#include "query/names.h"
#include "widgets/cells.h"

enum {
  ID,
  NAME,
  SHARE,
  SHARE_TEXT,
  IS_OWN,
  SYMBOLS,
  LINES,
  UNWIND,
  BUILD_ID,
  KEY, /* finds the row again in another version of the profile */
  N_COLUMNS,
};

static void append_line(GString *text, const char *format, const char *value)
{
  g_autofree char *plain = opf_text_brief(value);

  if (!*value)
    return;
  if (text->len > 0)
    g_string_append_c(text, '\n');
  g_string_append_printf(text, format, plain);
}

char *opf_module_details(const OpfModule *module)
{
  GString *text = g_string_new(NULL);

  if (g_str_equal(module->symbols_path, module->lines_path)) {
    append_line(text, _("Symbols and lines are from %s"), module->symbols_path);
  } else {
    append_line(text, _("Symbols are from %s"), module->symbols_path);
    append_line(text, _("Lines are from %s"), module->lines_path);
  }
  g_autofree char *problem = opf_message_text(module->problem);
  append_line(text, "%s", problem);
  return g_string_free(text, FALSE);
}

static const char *finding(const OpfModule *module, OpfModuleFlags flag)
{
  if (module->flags & flag)
    return C_("symbols, lines or unwind tables", "Found");
  /* The kernel and generated code are unwound by other means. */
  if (!(module->flags & OPF_MODULE_EXAMINED) ||
      (flag == OPF_MODULE_HAS_UNWIND && module->kind != OPF_MODULE_BINARY))
    return "—";
  return C_("symbols, lines or unwind tables", "Missing");
}

static char *key_of(const OpfModule *module)
{
  return g_strconcat(module->build_id, " ", module->path, NULL);
}

static void add_row(GtkListStore *store, const OpfProfile *profile, OpfModuleId id, double weight,
                    double whole)
{
  const OpfModule *module = &profile->modules[id];
  g_autofree char *name = opf_text_brief(opf_module_name(profile, id));
  g_autofree char *share = opf_format_share(weight, whole);
  g_autofree char *build_id = opf_text_brief(module->build_id);
  g_autofree char *key = key_of(module);

  gtk_list_store_insert_with_values(
      store, NULL, -1, ID, id, NAME, name, SHARE, whole > 0 ? CLAMP(weight / whole, 0, 1) : 0.0,
      SHARE_TEXT, share, IS_OWN, (module->flags & OPF_MODULE_OWN) != 0, SYMBOLS,
      finding(module, OPF_MODULE_HAS_SYMBOLS), LINES, finding(module, OPF_MODULE_HAS_LINES), UNWIND,
      finding(module, OPF_MODULE_HAS_UNWIND), BUILD_ID, build_id, KEY, key, -1);
}

static int rank(const OpfModule *module, double share, const char *selected_key)
{
  g_autofree char *key = key_of(module);

  if (g_strcmp0(key, selected_key) == 0)
    return 2;
  return share > 0 && module->kind == OPF_MODULE_BINARY && !(module->flags & OPF_MODULE_HAS_LINES);
}

static void select_best(GtkTreeView *table, const OpfProfile *profile, const char *selected_key)
{
  GtkTreeModel *model = gtk_tree_view_get_model(table);
  GtkTreeIter iter;
  int best = -1;

  for (gboolean more = gtk_tree_model_get_iter_first(model, &iter); more;
       more = gtk_tree_model_iter_next(model, &iter)) {
    OpfModuleId id;
    double share;
    gtk_tree_model_get(model, &iter, ID, &id, SHARE, &share, -1);
    int score = rank(&profile->modules[id], share, selected_key);
    if (score > best) {
      g_autoptr(GtkTreePath) path = gtk_tree_model_get_path(model, &iter);
      gtk_tree_view_set_cursor(table, path, NULL, FALSE);
      best = score;
    }
  }
}

void opf_module_table_fill(GtkTreeView *table, const OpfCosts *costs)
{
  GtkTreeSelection *selection = gtk_tree_view_get_selection(table);
  GtkTreeModel *model = gtk_tree_view_get_model(table);
  g_autofree char *selected_key = NULL;
  GtkTreeIter iter;

  if (gtk_tree_selection_get_selected(selection, NULL, &iter))
    gtk_tree_model_get(model, &iter, KEY, &selected_key, -1);
  gtk_tree_selection_set_mode(selection, GTK_SELECTION_NONE);
  gtk_list_store_clear(GTK_LIST_STORE(model));
  gtk_tree_selection_set_mode(selection, GTK_SELECTION_BROWSE);
  if (!costs)
    return;

  const OpfProfile *profile = costs->filter->profile;
  g_autofree double *weights = g_new0(double, profile->n_modules);
  for (guint32 row = 0; row < costs->n_rows; row++)
    if (opf_costs_module(costs, row) != OPF_NONE)
      weights[opf_costs_module(costs, row)] = costs->rows[row].self.weight;
  for (OpfModuleId id = 0; id < profile->n_modules; id++)
    if (*profile->modules[id].path)
      add_row(GTK_LIST_STORE(model), profile, id, weights[id], costs->filter->cost.weight);
  select_best(table, profile, selected_key);
}

static OpfModuleId module_at(GtkTreeView *table, gboolean exists, GtkTreeIter *iter)
{
  OpfModuleId id = OPF_NONE;

  if (exists)
    gtk_tree_model_get(gtk_tree_view_get_model(table), iter, ID, &id, -1);
  return id;
}

OpfModuleId opf_module_table_get_selected(GtkTreeView *table)
{
  GtkTreeIter iter;
  return module_at(table,
                   gtk_tree_selection_get_selected(gtk_tree_view_get_selection(table), NULL, &iter),
                   &iter);
}

OpfModuleId opf_module_table_get_at(GtkTreeView *table, const char *tree_path)
{
  GtkTreeIter iter;
  return module_at(
      table, gtk_tree_model_get_iter_from_string(gtk_tree_view_get_model(table), &iter, tree_path),
      &iter);
}

static GtkTreeViewColumn *add_column(GtkTreeView *table, const char *title, GtkCellRenderer *cell,
                                     const char *attribute, int source)
{
  GtkTreeViewColumn *column =
      gtk_tree_view_column_new_with_attributes(title, cell, attribute, source, NULL);

  gtk_tree_view_column_set_sort_column_id(column, source);
  gtk_tree_view_column_set_resizable(column, TRUE);
  gtk_tree_view_append_column(table, column);
  return column;
}

static GtkCellRenderer *wide_cell(int characters)
{
  return g_object_new(GTK_TYPE_CELL_RENDERER_TEXT, "ellipsize", PANGO_ELLIPSIZE_END, "width-chars",
                      characters, NULL);
}

GtkCellRenderer *opf_module_table_set_up(GtkTreeView *table)
{
  g_autoptr(GtkListStore) store = gtk_list_store_new(
      N_COLUMNS, G_TYPE_UINT, G_TYPE_STRING, G_TYPE_DOUBLE, G_TYPE_STRING, G_TYPE_BOOLEAN,
      G_TYPE_STRING, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_STRING, G_TYPE_STRING);
  GtkCellRenderer *cost = opf_cost_cell_new(), *own = gtk_cell_renderer_toggle_new();

  gtk_tree_view_set_model(table, GTK_TREE_MODEL(store));
  GtkTreeViewColumn *share = add_column(table, _("Self"), cost, "share", SHARE);
  gtk_tree_view_column_add_attribute(share, cost, "text", SHARE_TEXT);
  gtk_tree_view_column_set_min_width(share, 80);
  gtk_tree_view_column_set_expand(add_column(table, _("Module"), wide_cell(20), "text", NAME),
                                  TRUE);
  add_column(table, _("Own Code"), own, "active", IS_OWN);
  add_column(table, _("Symbols"), gtk_cell_renderer_text_new(), "text", SYMBOLS);
  add_column(table, _("Lines"), gtk_cell_renderer_text_new(), "text", LINES);
  add_column(table, _("Unwind Tables"), gtk_cell_renderer_text_new(), "text", UNWIND);
  gtk_tree_view_column_set_expand(add_column(table, _("Build ID"), wide_cell(12), "text", BUILD_ID),
                                  TRUE);
  gtk_tree_sortable_set_sort_column_id(GTK_TREE_SORTABLE(store), SHARE, GTK_SORT_DESCENDING);
  gtk_tree_view_set_search_column(table, NAME);
  return own;
}
