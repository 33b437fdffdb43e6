/* What the ways of making a tree share. Private to engine/query. */
#pragma once

#include "query/filter/expander.h"
#include "query/tree/tree.h"

/* These return OpfNode items in preorder, with `end` and `depth` left to opf_tree_adopt(). */
GArray *opf_top_down_nodes(const OpfGroups *groups, const OpfMergedStacks *merged,
                           GCancellable *cancellable, GError **error);
GArray *opf_bottom_up_nodes(const OpfGroups *groups, const OpfMergedStacks *merged,
                            GCancellable *cancellable, GError **error);

/* The same, for opf_tree_new_for_drawing() and a query without groups. The first is for a shortened
 * profile, which has no scripts and whose query has no transforms. The second is for any other. */
GArray *opf_wide_nodes(const OpfFilter *filter, const char *const *zoom, double least_share,
                       GCancellable *cancellable, GError **error);
GArray *opf_wide_rows(const OpfFilter *filter, const char *const *zoom, double least_share,
                      GCancellable *cancellable, GError **error);

/* Returns nodes that had their parents before them in preorder, with siblings by the ranks of their
 * functions. `positions`, unless NULL, gets each node's new index; the caller frees it. */
GArray *opf_sort_nodes(const GArray *nodes, const guint32 *function_ranks, guint32 **positions);

/* Takes `groups` and `nodes`. In a differential tree the baseline's functions are numbered after
 * those of the groups' own profile; otherwise `baseline` is NULL. */
OpfTree *opf_tree_adopt(OpfGroups *groups, GArray *nodes, const OpfProfile *baseline);

static inline OpfNode opf_node(guint32 parent, OpfNodeKind kind, guint32 id, OpfCost total)
{
  return (OpfNode){parent, .id = id, .kind = kind, .total = total.weight, .samples = total.samples};
}

static inline guint32 opf_append_node(GArray *nodes, guint32 parent, OpfNodeKind kind, guint32 id,
                                      OpfCost total)
{
  OpfNode node = opf_node(parent, kind, id, total);
  g_array_append_val(nodes, node);
  return nodes->len - 1;
}

static inline const char *opf_wait_node_name(OpfThreadState state)
{
  return state == OPF_THREAD_PREEMPTED ? "[preempted]" : "[sleeping]";
}

/* A stack that ends in a frame such as "[sleeping]" needs no OPF_NODE_WAIT. */
static inline gboolean opf_expanded_is_wait(const OpfExpandedStacks *stacks, guint32 expanded)
{
  return expanded != OPF_ROOT &&
         (stacks->profile->functions[opf_expanded_function(stacks, expanded)].flags &
          OPF_FUNCTION_WAIT);
}

/* `path` is from opf_tree_path(), or the rest of one. A level takes two of its items. */
static inline gboolean opf_path_starts_with(const char *const *path, const OpfProfile *profile,
                                            OpfFunctionId id)
{
  const OpfFunction *function = &profile->functions[id];
  return *path && g_str_equal(function->name, path[0]) &&
         g_str_equal(profile->modules[function->module].name, path[1]);
}
