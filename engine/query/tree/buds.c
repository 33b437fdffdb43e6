#include "query/tree/buds.h"

gboolean opf_bud_prune(const OpfBud *bud, GArray *nodes)
{
  OpfNode *node = &g_array_index(nodes, OpfNode, bud->node);

  if (bud->path || node->total >= bud->least)
    return FALSE;
  node->flags |= OPF_NODE_PRUNED;
  return TRUE;
}

void opf_buds_follow_path(OpfBud *children, guint n_children, const OpfBud *parent,
                          const GArray *nodes, const OpfProfile *profile, double least_share)
{
  const OpfNode *items = (const OpfNode *)nodes->data;
  gboolean goes_on = FALSE;

  if (!parent->path)
    return;
  for (guint i = 0; i < n_children; i++) {
    if (opf_path_starts_with(parent->path, profile, items[children[i].node].id)) {
      children[i].path = parent->path + 2;
      goes_on = TRUE;
    }
  }
  for (guint i = 0; !goes_on && i < n_children; i++)
    children[i].least = least_share * items[parent->node].total;
}

void opf_write_selves(GArray *nodes, const OpfProfile *profile, guint32 node, const OpfCost *selves)
{
  gboolean is_wait =
      node != OPF_ROOT &&
      (profile->functions[g_array_index(nodes, OpfNode, node).id].flags & OPF_FUNCTION_WAIT);

  for (OpfThreadState state = 0; state < OPF_N_THREAD_STATES; state++) {
    if (state == OPF_THREAD_RUNNING || is_wait) {
      g_array_index(nodes, OpfNode, node).self += selves[state].weight;
    } else if (selves[state].weight > 0) {
      guint32 wait = opf_append_node(nodes, node, OPF_NODE_WAIT, state, selves[state]);
      g_array_index(nodes, OpfNode, wait).self = selves[state].weight;
    }
  }
}
