/* The differential tree: the union of the two runs' trees. */
#include "query/compare/parts.h"

#include "query/preorder.h"
#include "query/tree/builder.h"

typedef struct {
  const OpfComparison *comparison;
  GArray *nodes, *changes;
  OpfIdMap children;
} Union;

static guint32 child_for(Union *both, guint32 parent, const OpfNode *like, guint32 id)
{
  /* Waits take the ids that no function can have. */
  guint64 key = opf_id_pair(parent, like->kind == OPF_NODE_WAIT ? OPF_NONE - id : id);
  guint32 child = opf_id_map_get(&both->children, key);

  if (child == OPF_NONE) {
    child = opf_append_node(both->nodes, parent, like->kind, id, (OpfCost){0});
    g_array_index(both->nodes, OpfNode, child).flags = like->flags;
    g_array_set_size(both->changes, both->nodes->len);
    opf_id_map_set(&both->children, key, child);
  }
  return child;
}

static void add_side(Union *both, const OpfTree *tree)
{
  const OpfFilter *side = tree->filter;
  g_autofree guint32 *places = g_new0(guint32, tree->n_nodes);
  for (guint32 i = 0; i < tree->n_nodes; i++) {
    const OpfNode *node = &tree->nodes[i];
    if (i != OPF_ROOT)
      places[i] = child_for(both, places[node->parent], node,
                            node->kind == OPF_NODE_FUNCTION
                                ? opf_comparison_id(both->comparison, side, node->id)
                                : node->id);
    OpfNode *joined = &g_array_index(both->nodes, OpfNode, places[i]);
    joined->self = MAX(joined->self, node->self);
    joined->samples = MAX(joined->samples, node->samples);
    joined->flags |= node->flags & OPF_NODE_PRUNED;
    opf_change_add(&g_array_index(both->changes, OpfChange, places[i]), both->comparison, side,
                   (OpfCost){node->total, node->samples});
  }
}

static void add_up_widths(Union *both)
{
  OpfNode *nodes = (OpfNode *)both->nodes->data;

  for (guint32 i = both->nodes->len; i-- > 0;) {
    const OpfChange *change = &g_array_index(both->changes, OpfChange, i);
    /* Children that were pruned are missing from the sum. */
    nodes[i].total =
        MAX(nodes[i].total + nodes[i].self, MAX(change->before.weight, change->after.weight));
    if (i != OPF_ROOT)
      nodes[nodes[i].parent].total += nodes[i].total;
  }
}

static guint32 *rank_functions(const OpfComparison *comparison)
{
  guint32 n_ids =
      comparison->after->profile->n_functions + comparison->before->profile->n_functions;
  g_autofree const char **names = g_new(const char *, n_ids);

  for (guint32 i = 0; i < n_ids; i++) {
    guint32 id = i;
    const OpfProfile *profile = opf_comparison_function(comparison, &id);
    names[i] = profile->functions[id].name;
  }
  return opf_rank_names(names, n_ids);
}

static OpfTree *finish(Union *both)
{
  const OpfComparison *comparison = both->comparison;
  g_autofree guint32 *ranks = rank_functions(comparison);
  g_autofree guint32 *positions = NULL;
  GArray *sorted = opf_sort_nodes(both->nodes, ranks, &positions);
  OpfChange *changes = g_new(OpfChange, sorted->len);

  for (guint32 i = 0; i < sorted->len; i++)
    changes[positions[i]] = g_array_index(both->changes, OpfChange, i);
  OpfTree *tree = opf_tree_adopt(opf_groups_new(comparison->after, OPF_SEPARATE_NONE, NULL, NULL),
                                 sorted, comparison->before->profile);
  tree->changes = changes;
  return tree;
}

OpfTree *opf_comparison_tree(const OpfComparison *comparison, const OpfTree *before,
                             const OpfTree *after)
{
  g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(OpfNode));
  g_autoptr(GArray) changes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OpfChange)), 1);
  Union both = {comparison, nodes, changes};

  opf_append_node(nodes, OPF_NONE, OPF_NODE_ROOT, OPF_NONE, (OpfCost){0});
  add_side(&both, after);
  add_side(&both, before);
  opf_id_map_clear(&both.children);
  add_up_widths(&both);
  return finish(&both);
}
