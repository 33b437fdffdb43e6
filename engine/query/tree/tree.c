#include "query/tree/tree.h"

#include "model/shortener.h"
#include "query/compare/matching.h"
#include "query/live/growing-tree.h"
#include "query/live/running.h"
#include "query/tree/builder.h"

#define MAX_NODE_DEPTH 0xffffffU

typedef struct {
  OpfTree tree;
  GArray *nodes;
  OpfProfile *baseline;
} StoredTree;

OpfTree *opf_tree_adopt(OpfGroups *groups, GArray *nodes, const OpfProfile *baseline)
{
  StoredTree *stored = g_atomic_rc_box_new0(StoredTree);
  OpfNode *items = (OpfNode *)nodes->data;
  guint32 max_depth = 0;

  /* A node ends at the first later one that is not under it. */
  for (guint32 i = 1; i <= nodes->len; i++) {
    guint32 parent = i < nodes->len ? items[i].parent : OPF_NONE;
    for (guint32 open = i - 1; open != parent; open = items[open].parent)
      items[open].end = i;
    if (parent != OPF_NONE) {
      items[i].depth = MIN(items[parent].depth + 1U, MAX_NODE_DEPTH);
      max_depth = MAX(max_depth, (guint32)items[i].depth);
    }
  }
  stored->tree = (OpfTree){groups->filter, groups,    items,
                           nodes->len,     max_depth, groups->filter->query->inverted};
  stored->nodes = nodes;
  stored->baseline = baseline ? opf_profile_ref(baseline) : NULL;
  return &stored->tree;
}

static OpfTree *new_whole_tree(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  const OpfMergedStacks *merged = opf_expanded_stacks_merged(filter->stacks, cancellable, error);
  g_autoptr(OpfGroups) groups =
      merged ? opf_groups_new(filter, filter->query->separation, cancellable, error) : NULL;
  if (!groups)
    return NULL;

  GArray *nodes = filter->query->inverted ? opf_bottom_up_nodes(groups, merged, cancellable, error)
                                          : opf_top_down_nodes(groups, merged, cancellable, error);
  return nodes ? opf_tree_adopt(g_steal_pointer(&groups), nodes, NULL) : NULL;
}

OpfTree *opf_tree_new(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfFilter) whole = opf_filter_new_whole(filter, cancellable, error);
  return whole ? new_whole_tree(whole, cancellable, error) : NULL;
}

static gboolean is_shortened(const OpfFilter *filter)
{
  return opf_profile_whole(filter->profile) != filter->profile;
}

gboolean opf_tree_depends_on_zoom(const OpfFilter *filter)
{
  return filter->memo ||
         ((is_shortened(filter) || filter->stacks->n_rows >= OPF_MANY_STACKS) &&
          !filter->query->inverted && filter->query->separation == OPF_SEPARATE_NONE);
}

typedef struct {
  OpfTreeView view;
  GArray *nodes;
} Drawing;

static gboolean grow(gpointer tree, const OpfBatch *batch, GError **error)
{
  g_autoptr(GArray) cells = opf_batch_group_cells(batch, error);
  return cells && opf_growing_tree_add(tree, &((const Drawing *)batch->data)->view, cells, error);
}

static gboolean list_nodes(gpointer tree, const OpfBatch *recent, GError **error)
{
  g_autoptr(GArray) cells = opf_batch_group_cells(recent, error);
  Drawing *drawing = recent->data;

  drawing->nodes = cells ? opf_growing_tree_nodes(tree, &drawing->view, cells, error) : NULL;
  return drawing->nodes != NULL;
}

static gpointer new_growing_tree(void)
{
  return opf_growing_tree_new();
}

/* Makes the nodes of groups index the result. */
static OpfGroups *collect_groups(const OpfFilter *filter, GArray *nodes)
{
  GArray *list = g_array_new(FALSE, FALSE, sizeof(OpfGroup));

  for (guint i = 0; i < nodes->len; i++) {
    OpfNode *node = &g_array_index(nodes, OpfNode, i);
    if (node->kind != OPF_NODE_GROUP)
      continue;
    g_array_append_vals(list, &(OpfGroup){node->id - 1, .cost = {node->total, node->samples}}, 1);
    node->id = list->len - 1;
  }
  return opf_groups_adopt(filter, filter->query->separation, list);
}

static OpfTree *new_live_tree(const OpfFilter *filter, const char *const *zoom, double least_share,
                              GCancellable *cancellable, GError **error)
{
  static const OpfRunningQuery growing = {
      "tree", new_growing_tree, (GDestroyNotify)opf_growing_tree_free,
      grow,   list_nodes,       .needs_whole_stacks = TRUE};
  const OpfQuery *query = filter->query;
  Drawing drawing = {
      {filter->profile, query, least_share, zoom, query->separation, query->inverted}};
  OpfAsking asking = {filter, &drawing, query->inverted, .separation = query->separation};

  return opf_running_query_ask(&growing, asking, cancellable, error)
             ? opf_tree_adopt(collect_groups(filter, drawing.nodes), drawing.nodes, NULL)
             : NULL;
}

/* An ordinary tree leaves out its lightest nodes if it must, which a growing one cannot. */
static OpfTree *new_live_or_whole_tree(const OpfFilter *filter, const char *const *zoom,
                                       double least_share, GCancellable *cancellable,
                                       GError **error)
{
  g_autoptr(OpfMemoSlot) overgrown =
      opf_memo_lock(filter->memo, "overgrown query", (GDestroyNotify)opf_query_free);
  g_autoptr(GError) cause = NULL;

  if (!overgrown->data || !opf_query_equal(overgrown->data, filter->query)) {
    OpfTree *tree = new_live_tree(filter, zoom, least_share, cancellable, &cause);
    if (!g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_NO_SPACE)) {
      if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
      return tree;
    }
    g_clear_pointer(&overgrown->data, opf_query_free);
    overgrown->data = opf_query_copy(filter->query);
  }
  return opf_tree_new(filter, cancellable, error);
}

OpfTree *opf_tree_new_for_drawing(const OpfFilter *filter, const char *const *zoom,
                                  double least_share, GCancellable *cancellable, GError **error)
{
  if (filter->memo)
    return new_live_or_whole_tree(filter, zoom, least_share, cancellable, error);
  if (!opf_tree_depends_on_zoom(filter))
    return opf_tree_new(filter, cancellable, error);

  g_autoptr(OpfGroups) groups = opf_groups_new(filter, OPF_SEPARATE_NONE, cancellable, error);
  GArray *nodes = groups ? (is_shortened(filter) ? opf_wide_nodes : opf_wide_rows)(
                               filter, zoom, least_share, cancellable, error)
                         : NULL;
  return nodes ? opf_tree_adopt(g_steal_pointer(&groups), nodes, NULL) : NULL;
}

OpfTree *opf_tree_ref(const OpfTree *tree)
{
  return g_atomic_rc_box_acquire((OpfTree *)tree);
}

static void clear_tree(gpointer data)
{
  StoredTree *stored = data;

  opf_groups_free(stored->tree.groups);
  g_free((gpointer)stored->tree.changes);
  g_array_unref(stored->nodes);
  g_clear_pointer(&stored->baseline, opf_profile_unref);
}

void opf_tree_unref(OpfTree *tree)
{
  g_atomic_rc_box_release_full(tree, clear_tree);
}

const OpfProfile *opf_tree_locate(const OpfTree *tree, guint32 node, OpfFunctionId *function)
{
  *function = tree->nodes[node].id;
  return opf_locate_function(((const StoredTree *)tree)->baseline, tree->filter->profile, function);
}

const char *opf_tree_name(const OpfTree *tree, guint32 node)
{
  guint32 id = tree->nodes[node].id;

  switch (tree->nodes[node].kind) {
  case OPF_NODE_ROOT:
    return "all";
  case OPF_NODE_GROUP:
    return tree->groups->groups[id].label;
  case OPF_NODE_WAIT:
    return opf_wait_node_name(id);
  default: {
    const OpfProfile *profile = opf_tree_locate(tree, node, &id);
    return profile->functions[id].name;
  }
  }
}

const char *opf_tree_module_name(const OpfTree *tree, guint32 node)
{
  OpfFunctionId function;

  if (tree->nodes[node].kind != OPF_NODE_FUNCTION)
    return "";
  const OpfProfile *profile = opf_tree_locate(tree, node, &function);
  return profile->modules[profile->functions[function].module].name;
}

OpfFunctionId opf_tree_function(const OpfTree *tree, guint32 node)
{
  const OpfNode *row = &tree->nodes[node];
  return row->kind == OPF_NODE_FUNCTION && row->id < tree->filter->profile->n_functions ? row->id
                                                                                        : OPF_NONE;
}

guint32 opf_tree_heaviest_child(const OpfTree *tree, guint32 node)
{
  const OpfNode *nodes = tree->nodes;
  guint32 best = OPF_NONE;

  for (guint32 child = node + 1; child < nodes[node].end; child = nodes[child].end)
    if (best == OPF_NONE || nodes[child].total > nodes[best].total)
      best = child;
  return best;
}

guint32 opf_tree_find_function(const OpfTree *tree, OpfFunctionId function)
{
  const OpfNode *nodes = tree->nodes;
  guint32 best = OPF_NONE;

  for (guint32 node = 0; node < tree->n_nodes; node++)
    if (nodes[node].id == function && nodes[node].kind == OPF_NODE_FUNCTION &&
        (best == OPF_NONE || nodes[node].total > nodes[best].total))
      best = node;
  return best;
}

/* A path has a name and a module for each level below the root. */
GStrv opf_tree_path(const OpfTree *tree, guint32 node)
{
  gsize length = 0;
  for (guint32 above = node; above != OPF_ROOT; above = tree->nodes[above].parent)
    length += 2;

  GStrv path = g_new0(char *, length + 1);
  for (; node != OPF_ROOT; node = tree->nodes[node].parent) {
    path[--length] = g_strdup(opf_tree_module_name(tree, node));
    path[--length] = g_strdup(opf_tree_name(tree, node));
  }
  return path;
}

static guint32 find_child(const OpfTree *tree, guint32 node, const char *name, const char *module)
{
  const OpfNode *nodes = tree->nodes;
  guint32 best = OPF_NONE;

  for (guint32 child = node + 1; child < nodes[node].end; child = nodes[child].end)
    if (g_str_equal(opf_tree_name(tree, child), name) &&
        g_str_equal(opf_tree_module_name(tree, child), module) &&
        (best == OPF_NONE || nodes[child].total > nodes[best].total))
      best = child;
  return best;
}

guint32 opf_tree_find_like(const OpfTree *tree, guint32 node, const OpfTree *other,
                           guint32 other_node)
{
  return find_child(tree, node, opf_tree_name(other, other_node),
                    opf_tree_module_name(other, other_node));
}

guint32 opf_tree_find_path(const OpfTree *tree, const char *const *path, gboolean *whole)
{
  guint32 node = OPF_ROOT;

  for (; *path; path += 2) {
    guint32 child = find_child(tree, node, path[0], path[1]);
    if (child == OPF_NONE)
      break;
    node = child;
  }
  if (whole)
    *whole = !*path;
  return node;
}
