/* A tree that samples can be added to. It has nodes only as deep as it is wide: a narrow node just
 * lists its stacks, and gets children when it has grown or is zoomed to. Private to engine/query.
 */
#pragma once

#include "query/live/sprig.h"

typedef struct OpfGrowingTree OpfGrowingTree;

OpfGrowingTree *opf_growing_tree_new(void);
void opf_growing_tree_free(OpfGrowingTree *tree);

/* `cells` are of OpfGroupCell. The frames of their stacks must keep their meaning from now on, and
 * all views of one tree must have the same transforms, separation and direction. After an error,
 * such as that of opf_fail_as_overgrown(), the tree is of no more use. */
gboolean opf_growing_tree_add(OpfGrowingTree *tree, const OpfTreeView *view, const GArray *cells,
                              GError **error);

/* As opf_wide_nodes(), for the tree together with the cells `more`, which it does not keep. The id
 * of a group's node is that of the group, plus one. */
GArray *opf_growing_tree_nodes(OpfGrowingTree *tree, const OpfTreeView *view, const GArray *more,
                               GError **error);
