#include "config.h"

#include "present/sheets/tree-sheet.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/colours/tree-colours.h"
#include "present/messages/amounts.h"
#include "present/messages/titles.h"

typedef enum {
  FIELD_NAME,
  FIELD_DEPTH,
  FIELD_TOTAL,
  FIELD_SELF,
  FIELD_REMARK,
  FIELD_MODULE,
} Field;

typedef struct {
  OpfTree *tree;
  OpfFoldedNode *folded;
  GHashTable *fold_titles; /* by a fold's first node */
  double *selves;          /* by node; a fold's first has those of all its nodes */
} Source;

static void free_source(gpointer data)
{
  g_autofree Source *source = data;

  opf_tree_unref(source->tree);
  g_free(source->folded);
  g_hash_table_unref(source->fold_titles);
  g_free(source->selves);
}

static Source *new_source(const OpfTree *tree, const OpfFolds *folds)
{
  Source *source = g_new(Source, 1);

  *source =
      (Source){opf_tree_ref(tree), opf_fold_tree(folds, tree),
               g_hash_table_new_full(NULL, NULL, NULL, g_free), g_new0(double, tree->n_nodes)};
  for (guint32 node = 0; node < tree->n_nodes; node++) {
    const OpfFoldedNode *place = &source->folded[node];
    OpfFlameBox box = {node, .fold = place->kind, .n_folded = place->n_folded};

    source->selves[place->first] += tree->nodes[node].self;
    if (place->n_folded > 0)
      g_hash_table_insert(source->fold_titles, GUINT_TO_POINTER(node),
                          opf_flame_box_title(tree, &box));
  }
  return source;
}

static const char *get_remark(const OpfNode *node)
{
  if (node->flags & OPF_NODE_PRUNED)
    return _("cut short");
  return node->flags & OPF_NODE_INLINED ? _("inlined") : NULL;
}

static gboolean has_remarks(const OpfTree *tree)
{
  for (guint32 node = 0; node < tree->n_nodes; node++)
    if (tree->nodes[node].flags)
      return TRUE;
  return FALSE;
}

static OpfSheetValue get(gconstpointer data, guint32 row, const OpfSheetColumn *column)
{
  const Source *source = data;
  const OpfTree *tree = source->tree;
  const char *fold_title = g_hash_table_lookup(source->fold_titles, GUINT_TO_POINTER(row));
  const OpfNode *node = &tree->nodes[row];

  switch (column->field) {
  case FIELD_NAME:
    return (OpfSheetValue){fold_title ? fold_title : opf_tree_title(tree, row)};
  case FIELD_DEPTH:
    return (OpfSheetValue){.number = source->folded[row].depth};
  case FIELD_TOTAL:
    return (OpfSheetValue){.number = node->total};
  case FIELD_SELF:
    return (OpfSheetValue){.number = source->selves[row] != 0 ? source->selves[row] : NAN};
  case FIELD_REMARK:
    return (OpfSheetValue){fold_title ? _("folded") : get_remark(node)};
  default:
    return (OpfSheetValue){opf_tree_module_name(tree, row)};
  }
}

static OpfSheetSubject get_subject(gconstpointer data, guint32 row)
{
  const Source *source = data;
  gboolean is_start_up =
      source->folded[row].kind == OPF_FOLD_START_UP && source->folded[row].n_folded > 0;

  return (OpfSheetSubject){opf_tree_function(source->tree, row),
                           is_start_up ? OPF_CATEGORY_OTHER : opf_tree_category(source->tree, row),
                           OPF_NONE};
}

OpfSheet *opf_tree_sheet_new(const OpfTree *tree, const OpfFolds *folds)
{
  static const OpfSheetClass class = {get, get_subject, free_source};
  Source *source = new_source(tree, folds);
  OpfSheet *sheet = opf_sheet_new(&class, source, tree->n_nodes);
  const char *unit = opf_shown_unit(tree->filter->event, tree->filter->unit);
  double whole = tree->filter->cost.weight;
  /* Bottom-up, a node's weight is the self cost of the function at the top of its branch. */
  const OpfSheetColumn columns[] = {
      {"name", _("Function"), OPF_SHEET_FUNCTION, OPF_FOR_ALL, FIELD_NAME},
      {"depth", NULL, OPF_SHEET_INTEGER, OPF_FOR_PROGRAMS, FIELD_DEPTH},
      {"total", tree->inverted ? _("Cost") : _("Total"), OPF_SHEET_SHARE, OPF_FOR_ALL, FIELD_TOTAL,
       unit, whole},
      {"self", _("Self"), OPF_SHEET_SHARE, tree->inverted ? 0 : OPF_FOR_ALL, FIELD_SELF, unit,
       whole},
      {"remark", _("Remark"), OPF_SHEET_TEXT, has_remarks(tree) ? OPF_FOR_PEOPLE : 0, FIELD_REMARK},
      {"module", _("Module"), OPF_SHEET_TEXT, OPF_FOR_ALL, FIELD_MODULE},
  };

  sheet->tree = tree;
  sheet->folded = source->folded;
  for (gsize i = 0; i < G_N_ELEMENTS(columns); i++)
    opf_sheet_add_column(sheet, columns[i]);
  return sheet;
}
