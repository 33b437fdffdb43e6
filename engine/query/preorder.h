/* Puts a tree in preorder without walking it, as trees can be too deep for recursion. */
#pragma once

#include <glib.h>

/* Both by the nodes' old indexes. */
typedef struct {
  guint32 *position;
  guint32 *size; /* of the subtree, with the node itself */
} OpfPreorder;

/* Node 0 is the root, and each other node's parent has a lower index. Siblings go by `ranks`, which
 * are small numbers, or by index if that is NULL. */
OpfPreorder opf_preorder(const guint32 *parents, const guint32 *ranks, guint32 n_nodes);
void opf_preorder_clear(OpfPreorder *order);

/* Each name's place among the sorted names. The caller frees. */
guint32 *opf_rank_names(const char *const *names, guint32 n_names);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfPreorder, opf_preorder_clear)
