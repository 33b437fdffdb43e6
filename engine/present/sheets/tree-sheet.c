#include "config.h"

#include "present/sheets/tree-sheet.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/colours/tree-colours.h"
#include "present/messages/titles.h"

typedef enum {
  FIELD_NAME,
  FIELD_DEPTH,
  FIELD_TOTAL,
  FIELD_SELF,
  FIELD_REMARK,
  FIELD_MODULE,
} Field;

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

static OpfSheetValue get(gconstpointer source, guint32 row, const OpfSheetColumn *column)
{
  const OpfTree *tree = source;
  const OpfNode *node = &tree->nodes[row];

  switch (column->field) {
  case FIELD_NAME:
    return (OpfSheetValue){opf_tree_title(tree, row)};
  case FIELD_DEPTH:
    return (OpfSheetValue){.number = node->depth};
  case FIELD_TOTAL:
    return (OpfSheetValue){.number = node->total};
  case FIELD_SELF:
    return (OpfSheetValue){.number = node->self != 0 ? node->self : NAN};
  case FIELD_REMARK:
    return (OpfSheetValue){get_remark(node)};
  default:
    return (OpfSheetValue){opf_tree_module_name(tree, row)};
  }
}

static OpfSheetSubject get_subject(gconstpointer tree, guint32 row)
{
  return (OpfSheetSubject){opf_tree_function(tree, row), opf_tree_category(tree, row), OPF_NONE};
}

OpfSheet *opf_tree_sheet_new(const OpfTree *tree)
{
  static const OpfSheetClass class = {get, get_subject, (GDestroyNotify)opf_tree_unref};
  OpfSheet *sheet = opf_sheet_new(&class, opf_tree_ref(tree), tree->n_nodes);
  const char *unit = tree->filter->unit;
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
  for (gsize i = 0; i < G_N_ELEMENTS(columns); i++)
    opf_sheet_add_column(sheet, columns[i]);
  return sheet;
}
