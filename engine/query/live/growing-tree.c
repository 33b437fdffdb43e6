#include "query/live/growing-tree.h"

#include "query/tree/builder.h"

/* Nodes are opened somewhat before they are wanted, so that a look seldom finds one closed. */
#define HEAD_START 0.5

/* An open node has a fork, and a closed one a list of items. */
typedef struct {
  OpfCost total;
  OpfFunctionId function;
  guint32 fork, first_item; /* each may be OPF_NONE */
  gboolean is_called;       /* not only inlined */
} Node;

typedef struct {
  OpfCost by_state[OPF_N_THREAD_STATES];
} Selves;

/* Siblings lie side by side, as each look reads all those of a wide node. */
typedef struct {
  Node *children;
  guint32 n_children;
  Selves selves;
} Fork;

/* Where a node lies. Unlike its address, that never changes. */
typedef struct {
  guint32 fork, child;
} NodeId;

#define ROOT_FORK 0

/* A stack under a closed node. */
typedef struct {
  OpfCell cell;
  guint32 next;
} Item;

struct OpfGrowingTree {
  OpfCost total;
  GArray *forks, *items;
  OpfIdMap children;      /* by fork and function */
  OpfIdMap items_by_cell; /* by stack and state */
  guint32 *ranks, n_ranks;
};

/* Some cells as a tree of their own. */
typedef struct {
  OpfFilter *filter;
  OpfExpandedStacks stacks; /* merged */
  OpfCost *totals;          /* by row */
} Sprig;

static void sprig_clear(Sprig *sprig)
{
  g_clear_pointer(&sprig->filter, opf_filter_unref);
  g_free((gpointer)sprig->stacks.rows);
  g_free((gpointer)sprig->stacks.by_stack);
  g_free(sprig->totals);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sprig, sprig_clear)

static guint32 row_of_cell(const Sprig *sprig, gsize i)
{
  return opf_expanded_of_stack(&sprig->stacks, sprig->filter->cells[i].stack);
}

static gboolean is_called_at(const Sprig *sprig, guint32 row)
{
  const OpfLocation *locations = sprig->stacks.profile->locations;
  return locations[sprig->stacks.rows[row].location].inlined_into == OPF_NONE;
}

/* A row that an interpreter's folding has left behind has no cells. */
static gboolean is_used(const Sprig *sprig, guint32 row)
{
  return sprig->totals[row].weight != 0 || sprig->totals[row].samples != 0;
}

static gboolean sprig_init(Sprig *sprig, const OpfTreeView *view, const GArray *cells,
                           GError **error)
{
  g_autofree guint32 *no_ranks = g_new0(guint32, view->profile->n_functions);

  sprig->filter = opf_filter_new_of_cells(view->profile, view->query, cells, error);
  if (!sprig->filter)
    return FALSE;
  sprig->stacks.profile = sprig->filter->profile;
  if (!opf_merge_stacks(&sprig->stacks, sprig->filter->stacks, no_ranks, NULL, error))
    return FALSE;
  sprig->totals = g_new0(OpfCost, sprig->stacks.n_rows);
  for (gsize i = 0; i < sprig->filter->n_cells; i++)
    opf_cost_add(&sprig->totals[row_of_cell(sprig, i)], sprig->filter->cells[i].cost);
  for (guint32 row = sprig->stacks.n_rows; row-- > 1;)
    opf_cost_add(&sprig->totals[sprig->stacks.rows[row].parent], sprig->totals[row]);
  return TRUE;
}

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

static guint32 add_child(OpfGrowingTree *tree, guint32 id, OpfFunctionId function)
{
  Fork *fork = fork_at(tree, id);
  guint32 child = fork->n_children++;

  /* The room doubles at each power of two. */
  if ((child & (child - 1)) == 0)
    fork->children = g_renew(Node, fork->children, MAX(2 * (gsize)child, 1));
  fork->children[child] = (Node){{0}, function, OPF_NONE, OPF_NONE};
  opf_id_map_set(&tree->children, opf_id_pair(id, function), child);
  return child;
}

static void add_item(OpfGrowingTree *tree, Node *node, const OpfCell *cell, gboolean is_moved)
{
  guint64 key = opf_id_pair(cell->stack, cell->state);
  guint32 item = opf_id_map_get(&tree->items_by_cell, key);

  if (item == OPF_NONE) {
    item = tree->items->len;
    g_array_append_vals(tree->items, &(Item){*cell}, 1);
    opf_id_map_set(&tree->items_by_cell, key, item);
  } else if (!is_moved) {
    opf_cost_add(&item_at(tree, item)->cell.cost, cell->cost);
    return;
  }
  item_at(tree, item)->next = node->first_item;
  node->first_item = item;
}

/* A row of a sprig is at a fork, or else at or under a closed node. */
typedef struct {
  guint32 fork;
  NodeId closed;
} Place;

/* Leads each cell down to its own node or to a closed one. New nodes lighter than `least` are
 * closed. Closed ones that have become so heavy are added to `ripe`. Without that array, the cells
 * are those of nodes that were just opened, and the old nodes have counted them already. */
static gboolean pour(OpfGrowingTree *tree, const OpfTreeView *view, const GArray *cells,
                     double least, GArray *ripe, GError **error)
{
  g_auto(Sprig) sprig = {0};

  if (!sprig_init(&sprig, view, cells, error))
    return FALSE;

  g_autofree Place *places = g_new0(Place, sprig.stacks.n_rows);
  for (guint32 row = 1; row < sprig.stacks.n_rows; row++) {
    places[row] = places[sprig.stacks.rows[row].parent];
    if (places[row].fork == OPF_NONE || !is_used(&sprig, row))
      continue;

    OpfFunctionId function = opf_expanded_function(&sprig.stacks, row);
    guint32 fork = places[row].fork;
    NodeId id = {fork, opf_id_map_get(&tree->children, opf_id_pair(fork, function))};
    gboolean is_new = id.child == OPF_NONE;
    if (is_new)
      id.child = add_child(tree, fork, function);

    Node *node = node_at(tree, id);
    if (ripe || is_new)
      opf_cost_add(&node->total, sprig.totals[row]);
    node->is_called |= is_called_at(&sprig, row);
    if (is_new && node->total.weight >= least)
      node->fork = add_fork(tree);
    if (ripe && node->fork == OPF_NONE && node->total.weight >= least)
      g_array_append_val(ripe, id);
    places[row] = (Place){node->fork, id};
  }
  for (guint i = 0; i < cells->len; i++) {
    const OpfCell *cell = &g_array_index(cells, OpfCell, i);
    Place place = places[row_of_cell(&sprig, i)];

    if (place.fork == OPF_NONE)
      add_item(tree, node_at(tree, place.closed), cell, !ripe);
    else
      opf_cost_add(&fork_at(tree, place.fork)->selves.by_state[cell->state], cell->cost);
  }
  return TRUE;
}

static gboolean open_nodes(OpfGrowingTree *tree, const OpfTreeView *view, const GArray *nodes,
                           double least, GError **error)
{
  g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(OpfCell));

  for (guint i = 0; i < nodes->len; i++) {
    Node *node = node_at(tree, g_array_index(nodes, NodeId, i));

    node->fork = add_fork(tree);
    for (; node->first_item != OPF_NONE; node->first_item = item_at(tree, node->first_item)->next)
      g_array_append_val(cells, item_at(tree, node->first_item)->cell);
  }
  return cells->len == 0 || pour(tree, view, cells, least, NULL, error);
}

gboolean opf_growing_tree_add(OpfGrowingTree *tree, const OpfTreeView *view, const GArray *cells,
                              GError **error)
{
  g_autoptr(GArray) ripe = g_array_new(FALSE, FALSE, sizeof(NodeId));

  for (guint i = 0; i < cells->len; i++)
    opf_cost_add(&tree->total, g_array_index(cells, OpfCell, i).cost);

  double least = HEAD_START * view->least_share * tree->total.weight;
  return pour(tree, view, cells, least, ripe, error) && open_nodes(tree, view, ripe, least, error);
}

/* Where a node of the result comes from. */
typedef struct {
  Place place;             /* both forks are OPF_NONE if the tree lacks it */
  guint32 row;             /* or OPF_NONE */
  const char *const *path; /* the rest of the way to the zoom; NULL if that lies elsewhere */
  double least;            /* lighter nodes get no children */
} Origin;

/* Copies the wide part of the tree and of a sprig, level by level. */
typedef struct {
  const OpfGrowingTree *tree;
  const Sprig *sprig;
  const Selves *selves; /* by row of the sprig */
  double least_share;
  GArray *nodes, *origins;
  guint32 *latest_node; /* by function */
  GArray *closed;       /* the tree's nodes that stand in the way */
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

static Origin *add_to_child(Look *look, guint32 parent, OpfFunctionId function, OpfCost total,
                            gboolean is_called)
{
  guint32 *index = &look->latest_node[function];

  if (*index == OPF_ROOT || result_at(look, *index)->parent != parent) {
    Origin origin = {{OPF_NONE, {OPF_NONE}}, OPF_NONE, NULL, origin_at(look, parent)->least};
    *index = opf_append_node(look->nodes, parent, OPF_NODE_FUNCTION, function, (OpfCost){0});
    result_at(look, *index)->flags = OPF_NODE_INLINED;
    g_array_append_val(look->origins, origin);
  }
  OpfNode *child = result_at(look, *index);
  child->total += total.weight;
  child->samples += total.samples;
  if (is_called)
    child->flags = 0;
  return origin_at(look, *index);
}

static void add_children(Look *look, guint32 index, Origin origin)
{
  const Sprig *sprig = look->sprig;
  const OpfExpandedStack *rows = sprig->stacks.rows;
  const Fork *fork = origin.place.fork == OPF_NONE ? NULL : fork_at(look->tree, origin.place.fork);

  for (guint32 i = 0; fork && i < fork->n_children; i++) {
    const Node *child = &fork->children[i];
    add_to_child(look, index, child->function, child->total, child->is_called)->place =
        (Place){child->fork, {origin.place.fork, i}};
  }
  if (origin.row == OPF_NONE)
    return;
  for (guint32 row = origin.row + 1; row < rows[origin.row].end; row = rows[row].end)
    if (is_used(sprig, row))
      add_to_child(look, index, opf_expanded_function(&sprig->stacks, row), sprig->totals[row],
                   is_called_at(sprig, row))
          ->row = row;
}

static void write_selves(Look *look, guint32 index, Origin origin)
{
  Selves selves =
      origin.place.fork == OPF_NONE ? (Selves){0} : fork_at(look->tree, origin.place.fork)->selves;

  for (guint state = 0; origin.row != OPF_NONE && state < OPF_N_THREAD_STATES; state++)
    opf_cost_add(&selves.by_state[state], look->selves[origin.row].by_state[state]);
  opf_write_selves(look->nodes, look->sprig->stacks.profile, index, selves.by_state);
  if (look->origins->len < look->nodes->len)
    g_array_set_size(look->origins, look->nodes->len);
}

/* The zoom is at the end of its path, or at the last node of it that is there. */
static void follow_path(Look *look, guint32 parent, guint32 first_child)
{
  const char *const *path = origin_at(look, parent)->path;
  gboolean goes_on = FALSE;

  for (guint32 i = first_child; i < look->nodes->len; i++) {
    if (opf_path_starts_with(path, look->sprig->stacks.profile, result_at(look, i)->id)) {
      origin_at(look, i)->path = path + 2;
      goes_on = TRUE;
    }
  }
  for (guint32 i = first_child; !goes_on && i < look->nodes->len; i++)
    origin_at(look, i)->least = look->least_share * result_at(look, parent)->total;
}

static void visit(Look *look, guint32 index)
{
  Origin origin = *origin_at(look, index);

  if (result_at(look, index)->kind == OPF_NODE_WAIT)
    return;
  if (!origin.path && result_at(look, index)->total < origin.least) {
    result_at(look, index)->flags |= OPF_NODE_PRUNED;
  } else if (origin.place.fork == OPF_NONE && origin.place.closed.fork != OPF_NONE) {
    g_array_append_val(look->closed, origin.place.closed);
    look->least_closed = MIN(look->least_closed, origin.path ? 0 : origin.least);
  } else {
    write_selves(look, index, origin);

    guint32 first_child = look->nodes->len;
    add_children(look, index, origin);
    if (origin.path)
      follow_path(look, index, first_child);
  }
}

static void look_from_root(Look *look, const OpfTreeView *view)
{
  OpfCost total = look->tree->total;

  opf_cost_add(&total, look->sprig->totals[OPF_ROOT]);
  memset(look->latest_node, 0, (view->profile->n_functions + 1) * sizeof *look->latest_node);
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
  g_auto(Sprig) sprig = {0};

  if (!sprig_init(&sprig, view, more, error))
    return NULL;

  g_autofree Selves *selves = g_new0(Selves, sprig.stacks.n_rows);
  for (guint i = 0; i < more->len; i++)
    opf_cost_add(&selves[row_of_cell(&sprig, i)].by_state[sprig.filter->cells[i].state],
                 sprig.filter->cells[i].cost);

  g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(OpfNode));
  g_autoptr(GArray) origins = g_array_new(FALSE, TRUE, sizeof(Origin));
  g_autoptr(GArray) closed = g_array_new(FALSE, FALSE, sizeof(NodeId));
  g_autofree guint32 *latest_node = g_new(guint32, view->profile->n_functions + 1);
  Look look = {tree,    &sprig,      selves, view->least_share, nodes,
               origins, latest_node, closed, G_MAXDOUBLE};

  /* What is still closed at a second look is opened to its leaves, so that there is no fourth. */
  for (look_from_root(&look, view); closed->len > 0; look_from_root(&look, view)) {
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
