#include "query/live/growing-tree.h"

#include "base/limits.h"
#include "query/tree/builder.h"

/* Nodes are opened somewhat before they are wanted, so that a look seldom finds one closed. */
#define HEAD_START 0.5

/* Separated or inverted stacks share few twigs, so a sprig of many would be large. */
#define SPREAD_CELLS_AT_A_TIME 16384U

/* An open node has a fork, and a closed one a list of items. */
typedef struct {
  OpfCost total;
  OpfNodeKey key;
  guint32 fork, first_item; /* each may be OPF_NONE */
  gboolean is_inlined;      /* wherever it was seen */
} Node;

/* Siblings lie side by side, as each look reads all those of a wide node. */
typedef struct {
  Node *children;
  guint32 n_children;
  double self;
} Fork;

/* Where a node lies. Unlike its address, that never changes. */
typedef struct {
  guint32 fork, child;
} NodeId;

#define ROOT_FORK 0

/* A stack under a closed node. */
typedef struct {
  OpfCell cell;
  guint32 group, next;
} Item;

struct OpfGrowingTree {
  OpfCost total;
  GArray *forks, *items;
  OpfIdMap children;      /* by fork and key */
  OpfIdMap items_by_cell; /* by stack, group and state */
  guint32 *ranks, n_ranks;
};

static Fork *fork_at(const OpfGrowingTree *tree, guint32 fork)
{
  return &g_array_index(tree->forks, Fork, fork);
}

static Node *node_at(const OpfGrowingTree *tree, NodeId id)
{
  return &fork_at(tree, id.fork)->children[id.child];
}

static Item *item_at(const OpfGrowingTree *tree, guint32 item)
{
  return &g_array_index(tree->items, Item, item);
}

static guint32 add_fork(OpfGrowingTree *tree)
{
  return g_array_set_size(tree->forks, tree->forks->len + 1)->len - 1;
}

static guint32 add_child(OpfGrowingTree *tree, guint32 id, OpfNodeKey key)
{
  Fork *fork = fork_at(tree, id);
  guint32 child = fork->n_children++;

  /* The room doubles at each power of two. */
  if ((child & (child - 1)) == 0)
    fork->children = g_renew(Node, fork->children, MAX(2 * (gsize)child, 1));
  fork->children[child] = (Node){{0}, key, OPF_NONE, OPF_NONE, TRUE};
  opf_id_map_set(&tree->children, opf_child_key(id, key), child);
  return child;
}

static void add_item(OpfGrowingTree *tree, Node *node, const OpfGroupCell *added, gboolean is_moved)
{
  const OpfCell *cell = &added->cell;
  guint64 key = opf_id_pair(cell->stack, (added->group + 1) * OPF_N_THREAD_STATES + cell->state);
  guint32 item = opf_id_map_get(&tree->items_by_cell, key);

  if (item == OPF_NONE) {
    item = tree->items->len;
    g_array_append_vals(tree->items, &(Item){*cell, added->group}, 1);
    opf_id_map_set(&tree->items_by_cell, key, item);
  } else if (!is_moved) {
    opf_cost_add(&item_at(tree, item)->cell.cost, cell->cost);
    return;
  }
  item_at(tree, item)->next = node->first_item;
  node->first_item = item;
}

/* A twig is at a fork, or else at or under a closed node. */
typedef struct {
  guint32 fork;
  NodeId closed;
} Place;

typedef struct {
  const OpfTreeView *view;
  double least; /* new nodes that are lighter stay closed */

  /* Gets the closed nodes that have become so heavy. It is NULL if the cells are those of nodes
   * that were just opened. The nodes of the forks before `first_fork` have counted those already.
   */
  GArray *ripe;
  guint32 first_fork;
} Pouring;

static Place pour_twig(OpfGrowingTree *tree, const Pouring *pouring, guint32 fork,
                       const OpfTwig *twig)
{
  NodeId id = {fork, opf_id_map_get(&tree->children, opf_child_key(fork, twig->key))};
  gboolean is_new = id.child == OPF_NONE;

  if (is_new)
    id.child = add_child(tree, fork, twig->key);

  Node *node = node_at(tree, id);
  if (fork >= pouring->first_fork)
    opf_cost_add(&node->total, twig->total);
  node->is_inlined &= twig->is_inlined;
  if (is_new && node->total.weight >= pouring->least)
    node->fork = add_fork(tree);
  if (pouring->ripe && node->fork == OPF_NONE && node->total.weight >= pouring->least)
    g_array_append_val(pouring->ripe, id);
  return (Place){node->fork, id};
}

/* Leads some of the cells from `*next` on to their own nodes, or to closed ones. */
static gboolean pour_some(OpfGrowingTree *tree, const Pouring *pouring, const GArray *all,
                          guint *next, GError **error)
{
  const OpfGroupCell *cells = &g_array_index(all, OpfGroupCell, *next);
  const OpfTreeView *view = pouring->view;
  gboolean spreads = view->inverted || view->separation != OPF_SEPARATE_NONE;
  guint length = MIN(all->len - *next, spreads ? SPREAD_CELLS_AT_A_TIME : G_MAXUINT);
  g_auto(OpfSprig) sprig = {0};

  if (spreads && tree->children.length > OPF_MAX_LIVE_ADDED_NODES)
    return opf_fail_as_overgrown(error);
  if (!opf_sprig_init(&sprig, view, cells, length, error))
    return FALSE;

  g_autofree Place *places = g_new0(Place, sprig.twigs.length);
  for (guint32 i = 1; i < sprig.twigs.length; i++) {
    const OpfTwig *twig = opf_sprig_twig(&sprig, i);
    Place above = places[twig->parent];
    places[i] = above.fork == OPF_NONE ? above : pour_twig(tree, pouring, above.fork, twig);
  }
  for (guint i = 0; i < length; i++) {
    Place place = places[sprig.ends[i]];

    if (place.fork == OPF_NONE)
      add_item(tree, node_at(tree, place.closed), &cells[i], !pouring->ripe);
    else
      fork_at(tree, place.fork)->self += cells[i].cell.cost.weight;
  }
  *next += length;
  return TRUE;
}

static gboolean open_nodes(OpfGrowingTree *tree, const OpfTreeView *view, const GArray *nodes,
                           double least, GError **error)
{
  g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(OpfGroupCell));
  Pouring pouring = {view, least, NULL, tree->forks->len};

  for (guint i = 0; i < nodes->len; i++) {
    Node *node = node_at(tree, g_array_index(nodes, NodeId, i));

    node->fork = add_fork(tree);
    while (node->first_item != OPF_NONE) {
      const Item *item = item_at(tree, node->first_item);
      g_array_append_vals(cells, &(OpfGroupCell){item->cell, item->group}, 1);
      node->first_item = item->next;
    }
  }
  for (guint next = 0; next < cells->len;)
    if (!pour_some(tree, &pouring, cells, &next, error))
      return FALSE;
  return TRUE;
}

gboolean opf_growing_tree_add(OpfGrowingTree *tree, const OpfTreeView *view, const GArray *cells,
                              GError **error)
{
  g_autoptr(GArray) ripe = g_array_new(FALSE, FALSE, sizeof(NodeId));

  for (guint i = 0; i < cells->len; i++)
    opf_cost_add(&tree->total, g_array_index(cells, OpfGroupCell, i).cell.cost);

  Pouring pouring = {view, HEAD_START * view->least_share * tree->total.weight, ripe, ROOT_FORK};
  for (guint next = 0; next < cells->len; g_array_set_size(ripe, 0))
    if (!pour_some(tree, &pouring, cells, &next, error) ||
        !open_nodes(tree, view, ripe, pouring.least, error))
      return FALSE;
  return TRUE;
}

/* Where a node of the result comes from. */
typedef struct {
  Place place;             /* both forks are OPF_NONE if the tree lacks it */
  guint32 twig;            /* or OPF_NONE */
  const char *const *path; /* the rest of the way to the zoom; NULL if that lies elsewhere */
  double least;            /* lighter nodes get no children */
} Origin;

/* Copies the wide part of the tree and of a sprig, level by level. */
typedef struct {
  const OpfGrowingTree *tree;
  const OpfSprig *sprig;
  const OpfTreeView *view;
  GArray *nodes, *origins;
  GArray *closed; /* the tree's nodes that stand in the way */
  double least_closed;
} Look;

static OpfNode *result_at(const Look *look, guint32 index)
{
  return &g_array_index(look->nodes, OpfNode, index);
}

static Origin *origin_at(const Look *look, guint32 index)
{
  return &g_array_index(look->origins, Origin, index);
}

static guint32 add_result(Look *look, guint32 parent, const Node *node, NodeId id)
{
  Origin origin = {{node->fork, id}, OPF_NONE, NULL, origin_at(look, parent)->least};
  guint32 index = opf_append_node(look->nodes, parent, node->key.kind, node->key.id, node->total);

  result_at(look, index)->depth = result_at(look, parent)->depth + 1;
  result_at(look, index)->flags = node->is_inlined ? OPF_NODE_INLINED : 0;
  g_array_append_val(look->origins, origin);
  return index;
}

static void add_twig(Look *look, guint32 parent, guint32 first_child, guint32 id)
{
  const OpfTwig *twig = opf_sprig_twig(look->sprig, id);
  guint32 fork = origin_at(look, parent)->place.fork;
  guint32 known = opf_id_map_get(&look->tree->children, opf_child_key(fork, twig->key));
  guint32 index = known != OPF_NONE
                      ? first_child + known
                      : add_result(look, parent, &(Node){{0}, twig->key, OPF_NONE, OPF_NONE, TRUE},
                                   (NodeId){OPF_NONE});
  OpfNode *child = result_at(look, index);

  child->total += twig->total.weight;
  child->samples += twig->total.samples;
  if (!twig->is_inlined)
    child->flags = 0;
  origin_at(look, index)->twig = id;
}

static void add_children(Look *look, guint32 index, Origin origin)
{
  const Fork *fork = origin.place.fork == OPF_NONE ? NULL : fork_at(look->tree, origin.place.fork);
  const OpfTwig *twig = origin.twig == OPF_NONE ? NULL : opf_sprig_twig(look->sprig, origin.twig);
  guint32 first_child = look->nodes->len;

  result_at(look, index)->self = (fork ? fork->self : 0) + (twig ? twig->self : 0);
  for (guint32 i = 0; fork && i < fork->n_children; i++)
    add_result(look, index, &fork->children[i], (NodeId){origin.place.fork, i});
  for (guint32 child = twig ? twig->first_child : OPF_ROOT; child != OPF_ROOT;
       child = opf_sprig_twig(look->sprig, child)->next_sibling)
    add_twig(look, index, first_child, child);
}

static gboolean starts_path(const OpfTreeView *view, const OpfNode *node, const char *const *path)
{
  if (node->kind == OPF_NODE_FUNCTION)
    return opf_path_starts_with(path, view->profile, node->id);
  if (node->kind == OPF_NODE_WAIT)
    return g_strcmp0(*path, opf_wait_node_name(node->id)) == 0;

  g_autofree char *label = opf_group_label(view->profile, view->separation, node->id - 1);
  return g_strcmp0(*path, label) == 0;
}

/* The zoom is at the end of its path, or at the last node of it that is there. */
static void follow_path(Look *look, guint32 parent, guint32 first_child)
{
  const char *const *path = origin_at(look, parent)->path;
  gboolean goes_on = FALSE;

  for (guint32 i = first_child; i < look->nodes->len; i++) {
    if (starts_path(look->view, result_at(look, i), path)) {
      origin_at(look, i)->path = path + 2;
      goes_on = TRUE;
    }
  }
  for (guint32 i = first_child; !goes_on && i < look->nodes->len; i++)
    origin_at(look, i)->least = look->view->least_share * result_at(look, parent)->total;
}

static gboolean is_closed(Origin origin)
{
  return origin.place.fork == OPF_NONE && origin.place.closed.fork != OPF_NONE;
}

static gboolean may_have_children(const Look *look, Origin origin)
{
  return is_closed(origin) ||
         (origin.place.fork != OPF_NONE &&
          fork_at(look->tree, origin.place.fork)->n_children > 0) ||
         (origin.twig != OPF_NONE &&
          opf_sprig_twig(look->sprig, origin.twig)->first_child != OPF_ROOT);
}

static void visit(Look *look, guint32 index)
{
  Origin origin = *origin_at(look, index);
  OpfNode *node = result_at(look, index);

  if (node->kind == OPF_NODE_WAIT && !look->view->inverted) {
    node->self = node->total;
  } else if ((!origin.path && node->total < origin.least && may_have_children(look, origin)) ||
             (look->view->inverted && node->depth == OPF_MAX_LIVE_INVERTED_DEPTH)) {
    node->flags |= OPF_NODE_PRUNED;
  } else if (is_closed(origin)) {
    g_array_append_val(look->closed, origin.place.closed);
    look->least_closed = MIN(look->least_closed, origin.path ? 0 : origin.least);
  } else {
    guint32 first_child = look->nodes->len;

    add_children(look, index, origin);
    if (origin.path)
      follow_path(look, index, first_child);
  }
}

static void look_from_root(Look *look)
{
  const OpfTreeView *view = look->view;
  OpfCost total = look->tree->total;

  opf_cost_add(&total, opf_sprig_twig(look->sprig, OPF_ROOT)->total);
  opf_append_node(g_array_set_size(look->nodes, 0), OPF_NONE, OPF_NODE_ROOT, OPF_NONE, total);
  g_array_append_vals(
      g_array_set_size(look->origins, 0),
      &(Origin){{ROOT_FORK}, OPF_ROOT, view->zoom, view->least_share * total.weight}, 1);
  g_array_set_size(look->closed, 0);
  for (guint32 index = 0; index < look->nodes->len; index++)
    visit(look, index);
}

GArray *opf_growing_tree_nodes(OpfGrowingTree *tree, const OpfTreeView *view, const GArray *more,
                               GError **error)
{
  g_auto(OpfSprig) sprig = {0};

  if (!opf_sprig_init(&sprig, view, (const OpfGroupCell *)more->data, more->len, error))
    return NULL;

  g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(OpfNode));
  g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(Origin));
  g_autoptr(GArray) closed = g_array_new(FALSE, FALSE, sizeof(NodeId));
  Look look = {tree, &sprig, view, nodes, origins, closed, G_MAXDOUBLE};

  /* What is still closed at a second look is opened to its leaves, so that there is no fourth. */
  for (look_from_root(&look); closed->len > 0; look_from_root(&look)) {
    if (!open_nodes(tree, view, closed, HEAD_START * look.least_closed, error))
      return NULL;
    look.least_closed = -G_MAXDOUBLE;
  }
  if (!tree->ranks || tree->n_ranks != view->profile->n_functions) {
    g_free(tree->ranks);
    tree->ranks = opf_rank_functions(view->profile);
    tree->n_ranks = view->profile->n_functions;
  }
  return opf_sort_nodes(nodes, tree->ranks, NULL);
}

OpfGrowingTree *opf_growing_tree_new(void)
{
  OpfGrowingTree *tree = g_new0(OpfGrowingTree, 1);

  tree->forks = g_array_new(FALSE, TRUE, sizeof(Fork));
  tree->items = g_array_new(FALSE, FALSE, sizeof(Item));
  add_fork(tree);
  return tree;
}

void opf_growing_tree_free(OpfGrowingTree *tree)
{
  for (guint32 fork = 0; fork < tree->forks->len; fork++)
    g_free(fork_at(tree, fork)->children);
  g_array_unref(tree->forks);
  g_array_unref(tree->items);
  opf_id_map_clear(&tree->children);
  opf_id_map_clear(&tree->items_by_cell);
  g_free(tree->ranks);
  g_free(tree);
}
