/* Where a flame graph's frames go, apart from any painting. */
#pragma once

#include "query/tree/folds.h"

typedef struct {
  guint32 node; /* in a fold, the first */
  guint32 row;  /* the node's depth, less what is folded below it */
  double x, width;
  guint32 parent; /* a box's index, or OPF_NONE */
  OpfFoldKind fold;
  guint32 first_folded, n_folded; /* a fold's other nodes, in the `nodes` of OpfFolds */
} OpfFlameBox;

/* Lays out `zoom` and all under it across `width`, with its ancestors as wide, and leaves out what
 * is narrower than `min_width`. Returns OpfFlameBox items by row, then from left to right. The
 * time taken depends on what is shown and not on the tree's size. */
GArray *opf_flame_layout(const OpfTree *tree, guint32 zoom, double width, double min_width);

/* The same with folds, whose `nodes` it replaces. `zoom` always has a box of its own. */
GArray *opf_flame_layout_folded(const OpfTree *tree, guint32 zoom, double width, double min_width,
                                OpfFolds *folds);

/* The nodes of a box, for `i` from 0 to its `n_folded` inclusive. */
static inline guint32 opf_flame_box_node(const OpfFlameBox *box, const OpfFolds *folds, guint32 i)
{
  return i == 0 ? box->node : g_array_index(folds->nodes, guint32, box->first_folded + i - 1);
}

/* Gives the functions of a fold rows of their own, in all later layouts. */
void opf_flame_unfold(const OpfTree *tree, const OpfFlameBox *box, OpfFolds *folds);

/* The index of the first box in `row` or a later one; the array's length if there is none. */
guint opf_flame_row_start(const GArray *boxes, guint32 row);

/* The box at a point, or NULL. */
const OpfFlameBox *opf_flame_box_at(const GArray *boxes, guint32 row, double x);
