/* Opens and closes the branches of a tree in the sheet view. */
#include <string.h>

#include "views/sheet/sheet-private.h"

/* The hot path ends where no child has this much of its parent. */
#define HOT_SHARE 0.3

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
