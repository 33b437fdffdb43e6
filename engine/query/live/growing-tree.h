/* A top-down tree that samples can be added to. It has nodes only as deep as it is wide: a narrow
 * node just lists its stacks, and gets children when it has grown or is zoomed to. Private to
 * engine/query. */
#pragma once

#include "query/tree/tree.h"

typedef struct OpfGrowingTree OpfGrowingTree;

/* How to read the stacks of the cells, and which nodes are wanted. */
typedef struct {
  const OpfProfile *profile;
  const OpfQuery *query;
  double least_share;
  const char *const *zoom;
} OpfTreeView;

OpfGrowingTree *opf_growing_tree_new(void);
void opf_growing_tree_free(OpfGrowingTree *tree);

/* `cells` are of OpfCell. The frames of their stacks must keep their meaning from now on. */
gboolean opf_growing_tree_add(OpfGrowingTree *tree, const OpfTreeView *view, const GArray *cells,
                              GError **error);

/* As opf_wide_nodes(), for the tree together with the cells `more`, which it does not keep. */
GArray *opf_growing_tree_nodes(OpfGrowingTree *tree, const OpfTreeView *view, const GArray *more,
                               GError **error);
