/* Where a flame graph's frames go, apart from any painting. */
#pragma once

#include "query/tree/tree.h"

typedef struct {
  guint32 node;
  guint32 row; /* the node's depth */
  double x, width;
} OpfFlameBox;

/* Lays out `zoom` and all under it across `width`, with its ancestors as wide, and leaves out what
 * is narrower than `min_width`. Returns OpfFlameBox items by row, then from left to right. The
 * time taken depends on what is shown and not on the tree's size. */
GArray *opf_flame_layout(const OpfTree *tree, guint32 zoom, double width, double min_width);

/* The index of the first box in `row` or a later one; the array's length if there is none. */
guint opf_flame_row_start(const GArray *boxes, guint32 row);

/* The box at a point, or NULL. */
const OpfFlameBox *opf_flame_box_at(const GArray *boxes, guint32 row, double x);
