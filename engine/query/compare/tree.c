/* The differential tree: the union of the two runs' trees. */
#include "query/compare/compare.h"

#include "query/compare/change-test.h"
#include "query/preorder.h"
#include "query/tree/builder.h"

typedef struct {
  const OpfComparison *comparison;
  GArray *nodes, *changes;
  OpfIdMap children;
  GPtrArray *group_names; /* borrowed from the two trees */
  GHashTable *group_ids;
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

/* Groups are matched by name, as process ids differ between runs. */
static guint32 id_of_group(Union *both, const OpfGroups *groups, guint32 index)
{
  const OpfGroup *group = &groups->groups[index];
  gpointer name =
      (gpointer)(groups->separation == OPF_SEPARATE_PROCESS ? group->name : group->label);
  gpointer id;

  if (g_hash_table_lookup_extended(both->group_ids, name, NULL, &id))
    return GPOINTER_TO_UINT(id);
  g_hash_table_insert(both->group_ids, name, GUINT_TO_POINTER(both->group_names->len));
  g_ptr_array_add(both->group_names, name);
  return both->group_names->len - 1;
}

static guint32 id_of_node(Union *both, const OpfTree *tree, const OpfNode *node, guint side)
{
  if (node->kind == OPF_NODE_GROUP)
    return id_of_group(both, tree->groups, node->id);
  return node->kind == OPF_NODE_FUNCTION ? opf_sides_id(&both->comparison->sides, side, node->id)
                                         : node->id;
}

static void add_side(Union *both, const OpfTree *tree, guint side)
{
  g_autofree guint32 *places = g_new0(guint32, tree->n_nodes);

  for (guint32 i = 0; i < tree->n_nodes; i++) {
    const OpfNode *node = &tree->nodes[i];
    if (i != OPF_ROOT)
      places[i] = child_for(both, places[node->parent], node, id_of_node(both, tree, node, side));
    OpfNode *joined = &g_array_index(both->nodes, OpfNode, places[i]);
    joined->self = MAX(joined->self, node->self);
    joined->samples = MAX(joined->samples, node->samples);
    joined->flags |= node->flags & OPF_NODE_PRUNED;
    opf_change_add(&g_array_index(both->changes, OpfChange, places[i]), side,
                   (OpfCost){node->total, node->samples});
  }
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
    gboolean is_leaf =
        is_inverted && g_array_index(both->nodes, OpfNode, node->parent).kind <= OPF_NODE_GROUP;
    /* Where one side has no stacks, only the first level of a bottom-up tree is in both. */
    if ((comparison->sides.unshared & OPF_UNSHARED_CALLERS) && !is_leaf)
      continue;
    changes[i].is_real =
        (row != OPF_NONE &&
         opf_change_follows(changes[i], is_leaf ? rows[row].self : rows[row].total)) ||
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
  OpfGroups *groups = both->group_names->len > 0
                          ? opf_groups_new_named(comparison->after, both->group_names)
                          : opf_groups_new(comparison->after, OPF_SEPARATE_NONE, NULL, NULL);
  OpfTree *tree = opf_tree_adopt(groups, sorted, comparison->before->profile);
  tree->changes = changes;
  return tree;
}

OpfTree *opf_comparison_tree(const OpfComparison *comparison, const OpfTree *before,
                             const OpfTree *after)
{
  g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(OpfNode));
  g_autoptr(GArray) changes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OpfChange)), 1);
  g_autoptr(GPtrArray) group_names = g_ptr_array_new();
  g_autoptr(GHashTable) group_ids = g_hash_table_new(g_str_hash, g_str_equal);
  Union both = {comparison, nodes, changes, .group_names = group_names, .group_ids = group_ids};

  opf_append_node(nodes, OPF_NONE, OPF_NODE_ROOT, OPF_NONE, (OpfCost){0});
  add_side(&both, after, OPF_AFTER);
  add_side(&both, before, OPF_BEFORE);
  judge_nodes(&both);
  opf_id_map_clear(&both.children);
  add_up_widths(&both);
  return finish(&both);
}

OpfTree *opf_comparison_side_tree(const OpfComparison *comparison, guint side,
                                  OpfSeparation separation, GCancellable *cancellable,
                                  GError **error)
{
  const OpfFilter *merged = comparison->sides.filters[side];

  if (opf_comparable_separation(separation) == OPF_SEPARATE_NONE)
    return opf_tree_new(merged, cancellable, error);
  g_autoptr(OpfQuery) query = opf_query_copy(merged->query);
  query->separation = opf_comparable_separation(separation);
  g_autoptr(OpfFilter) filter = opf_filter_new(merged->profile, query, cancellable, error);
  return filter ? opf_tree_new(filter, cancellable, error) : NULL;
}
