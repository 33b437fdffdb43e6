/* Which branches of a tree are open in the sheet view. */
#include <string.h>

#include "views/sheet/sheet-private.h"

/* The hot path ends where no child has this much of its parent. */
#define HOT_SHARE 0.3

guint8 *opf_sheet_view_carry_expansion(const OpfSheetView *self, const OpfTree *tree)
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

void opf_sheet_view_set_expanded(OpfSheetView *self, guint32 row, gboolean expanded)
{
  self->expanded[row] = expanded;
  opf_sheet_view_show_outline(self);
}

void opf_sheet_view_expand_hot_path(OpfSheetView *self)
{
  const OpfTree *tree = self->sheet ? self->sheet->tree : NULL;
  if (!tree)
    return;

  guint32 start = self->cursor != OPF_NONE ? self->cursor : OPF_ROOT, node = start, child;
  while ((child = opf_tree_heaviest_child(tree, node)) != OPF_NONE &&
         (node == start || tree->nodes[child].total >= HOT_SHARE * tree->nodes[node].total))
    node = child;
  opf_sheet_view_show_row(self, node);
  opf_sheet_view_choose(self);
}

void opf_sheet_view_collapse_all(OpfSheetView *self)
{
  if (!self->expanded)
    return;
  memset(self->expanded + 1, FALSE, self->sheet->n_rows - 1);
  self->cursor = OPF_ROOT;
  self->first_indent = 0;
  self->wants_top = TRUE;
  opf_sheet_view_set_expanded(self, OPF_ROOT, TRUE);
}
