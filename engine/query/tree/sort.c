/* Puts the nodes of a tree into preorder. */
#include "query/tree/builder.h"

#include "query/preorder.h"

GArray *opf_sort_nodes(const GArray *nodes, const guint32 *function_ranks, guint32 **positions)
{
  const OpfNode *old = (const OpfNode *)nodes->data;
  g_autofree guint32 *parents = g_new(guint32, nodes->len);
  g_autofree guint32 *ranks = g_new0(guint32, nodes->len);

  for (guint32 i = 0; i < nodes->len; i++) {
    parents[i] = old[i].parent;
    if (i != OPF_ROOT)
      ranks[i] = old[i].kind == OPF_NODE_FUNCTION ? OPF_N_THREAD_STATES + function_ranks[old[i].id]
                                                  : old[i].id;
  }

  g_auto(OpfPreorder) order = opf_preorder(parents, ranks, nodes->len);
  GArray *sorted = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(OpfNode)), nodes->len);
  for (guint32 i = 0; i < nodes->len; i++) {
    OpfNode *node = &g_array_index(sorted, OpfNode, order.position[i]);
    *node = old[i];
    if (i != OPF_ROOT)
      node->parent = order.position[node->parent];
  }
  if (positions)
    *positions = g_steal_pointer(&order.position);
  return sorted;
}
