/* The differential tree: the union of the two runs' trees. */
#include "query/compare/compare.h"

#include "query/compare/change-test.h"
#include "query/preorder.h"
#include "query/tree/builder.h"

#define LEAST_PART 0.2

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

static void add_side(Union *both, const OpfTree *tree, guint side)
{
  g_autofree guint32 *places = g_new0(guint32, tree->n_nodes);
  for (guint32 i = 0; i < tree->n_nodes; i++) {
    const OpfNode *node = &tree->nodes[i];
    if (i != OPF_ROOT)
      places[i] = child_for(both, places[node->parent], node,
                            node->kind == OPF_NODE_FUNCTION
                                ? opf_sides_id(&both->comparison->sides, side, node->id)
                                : node->id);
    OpfNode *joined = &g_array_index(both->nodes, OpfNode, places[i]);
    joined->self = MAX(joined->self, node->self);
    joined->samples = MAX(joined->samples, node->samples);
    joined->flags |= node->flags & OPF_NODE_PRUNED;
    opf_change_add(&g_array_index(both->changes, OpfChange, places[i]), side,
                   (OpfCost){node->total, node->samples});
  }
}

/* Whether a node has a fair part in the change of its function's row, so that the graph and the
 * table agree. */
static gboolean follows_row(OpfChange change, OpfChange row)
{
  return row.is_real && opf_change_amount(change) / opf_change_amount(row) >= LEAST_PART;
}

static void judge_nodes(Union *both)
{
  const OpfComparison *comparison = both->comparison;
  const OpfFunctionChange *rows = (const OpfFunctionChange *)comparison->functions->data;
  OpfChange *changes = (OpfChange *)both->changes->data;
  gboolean is_inverted = comparison->after->query->inverted;
  g_auto(OpfIdMap) row_of_id = {0};
  OpfChangeTest test = opf_change_test_new(&comparison->sides);

  for (guint i = 0; i < comparison->functions->len; i++)
    opf_id_map_set(&row_of_id, rows[i].id, i);
  changes[OPF_ROOT].is_real = comparison->whole.is_real;
  for (guint32 i = 1; i < both->nodes->len; i++) {
    const OpfNode *node = &g_array_index(both->nodes, OpfNode, i);
    guint32 row = node->kind == OPF_NODE_FUNCTION ? opf_id_map_get(&row_of_id, node->id) : OPF_NONE;
    gboolean is_leaf = is_inverted && node->parent == OPF_ROOT;
    /* Where one side has no stacks, only the first level of a bottom-up tree is in both. */
    if ((comparison->sides.unshared & OPF_UNSHARED_CALLERS) && !is_leaf)
      continue;
    changes[i].is_real =
        (row != OPF_NONE && follows_row(changes[i], is_leaf ? rows[row].self : rows[row].total)) ||
        opf_change_stands_out(&test, changes[i]);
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
  add_side(&both, after, OPF_AFTER);
  add_side(&both, before, OPF_BEFORE);
  judge_nodes(&both);
  opf_id_map_clear(&both.children);
  add_up_widths(&both);
  return finish(&both);
}
