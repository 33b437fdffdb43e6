/* The bottom-up tree. Stacks share their roots and not their leaves, so in full it can be far
 * larger than the profile. It therefore grows from its heavy nodes, for as long as there is room.
 */
#include "query/tree/builder.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"

/* Bounds the time for deep recursion, which has many stacks to follow through few nodes. */
#define MAX_MOVES ((gsize)64 * OPF_MAX_ADDED_NODES)
/* Each round takes nodes a quarter as heavy as the one before, and the last takes all. */
#define N_ROUNDS 14

/* A sample's stack on its way from the leaf to the root. `expanded` is the part still to come. */
typedef struct {
  guint32 expanded;
  guint32 state; /* a wait that is still to be shown, or OPF_THREAD_RUNNING */
  OpfCost cost;
} Walker;

/* A node whose children are still to be made, from these walkers. */
typedef struct {
  guint32 node;
  guint32 first, length;
} Bud;

typedef struct {
  const OpfExpandedStacks *stacks;
  GArray *nodes;
  GArray *buds;
  Walker *walkers, *spare;
  guint32 *latest_bud; /* by key: a state, or a function after the states */
  gsize n_moves;
} Grower;

static OpfNode *node_at(const Grower *grower, guint32 node)
{
  return &g_array_index(grower->nodes, OpfNode, node);
}

static Bud *bud_at(const Grower *grower, guint32 bud)
{
  return &g_array_index(grower->buds, Bud, bud);
}

/* OPF_NONE if the walker is at its stack's root. */
static guint32 next_key(const Grower *grower, const Walker *walker)
{
  if (walker->state != OPF_THREAD_RUNNING &&
      !opf_expanded_is_wait(grower->stacks, walker->expanded))
    return walker->state;
  return walker->expanded == OPF_ROOT
             ? OPF_NONE
             : OPF_N_THREAD_STATES + opf_expanded_function(grower->stacks, walker->expanded);
}

static void count_walker(Grower *grower, guint32 parent, guint32 first_bud, const Walker *walker)
{
  guint32 key = next_key(grower, walker);
  gboolean is_wait = key < OPF_N_THREAD_STATES;

  if (key == OPF_NONE) {
    node_at(grower, parent)->self += walker->cost.weight;
    return;
  }
  if (grower->latest_bud[key] < first_bud) {
    Bud bud = {opf_append_node(grower->nodes, parent, is_wait ? OPF_NODE_WAIT : OPF_NODE_FUNCTION,
                               is_wait ? key : key - OPF_N_THREAD_STATES, (OpfCost){0})};
    node_at(grower, bud.node)->flags = OPF_NODE_PRUNED | OPF_NODE_INLINED;
    grower->latest_bud[key] = grower->buds->len;
    g_array_append_val(grower->buds, bud);
  }

  Bud *bud = bud_at(grower, grower->latest_bud[key]);
  OpfNode *node = node_at(grower, bud->node);
  const OpfExpandedStacks *stacks = grower->stacks;
  bud->length++;
  node->total += walker->cost.weight;
  node->samples += walker->cost.samples;
  if (is_wait ||
      stacks->profile->locations[stacks->rows[walker->expanded].location].inlined_into == OPF_NONE)
    node->flags &= ~OPF_NODE_INLINED;
}

/* Makes a node's children, and deals its walkers out to them, each one frame further on. */
static void open_bud(Grower *grower, Bud bud)
{
  guint32 first_bud = grower->buds->len;
  Walker *walkers = memcpy(grower->spare, grower->walkers + bud.first, bud.length * sizeof(Walker));

  for (guint32 i = 0; i < bud.length; i++)
    count_walker(grower, bud.node, first_bud, &walkers[i]);
  for (guint32 i = first_bud, first = bud.first; i < grower->buds->len; i++) {
    Bud *child = bud_at(grower, i);
    child->first = first;
    first += child->length;
    child->length = 0;
  }
  for (guint32 i = 0; i < bud.length; i++) {
    guint32 key = next_key(grower, &walkers[i]);
    if (key == OPF_NONE)
      continue;
    Bud *child = bud_at(grower, grower->latest_bud[key]);
    guint32 expanded = walkers[i].expanded;
    grower->walkers[child->first + child->length++] =
        (Walker){key < OPF_N_THREAD_STATES ? expanded : grower->stacks->rows[expanded].parent,
                 OPF_THREAD_RUNNING, walkers[i].cost};
  }
  node_at(grower, bud.node)->flags &= ~OPF_NODE_PRUNED;
  grower->n_moves += bud.length;
}

static void plant(Grower *grower, const OpfGroups *groups)
{
  guint32 n_walkers = 0;

  opf_append_node(grower->nodes, OPF_NONE, OPF_NODE_ROOT, OPF_NONE, groups->filter->cost);
  for (guint32 i = 0; i < groups->n_groups; i++) {
    const OpfGroup *group = &groups->groups[i];
    Bud bud = {OPF_ROOT, n_walkers, (guint32)group->n_cells};

    if (groups->separation != OPF_SEPARATE_NONE)
      bud.node = opf_append_node(grower->nodes, OPF_ROOT, OPF_NODE_GROUP, i, group->cost);
    node_at(grower, bud.node)->flags = OPF_NODE_PRUNED;
    g_array_append_val(grower->buds, bud);
    for (const OpfCell *cell = group->cells; cell < group->cells + group->n_cells; cell++)
      grower->walkers[n_walkers++] =
          (Walker){opf_expanded_of_stack(grower->stacks, cell->stack), cell->state, cell->cost};
  }
}

static gboolean grow(Grower *grower, GCancellable *cancellable, GError **error)
{
  gsize room = (gsize)grower->stacks->n_rows + grower->nodes->len + OPF_MAX_ADDED_NODES;

  for (int round = 1; round <= N_ROUNDS; round++) {
    double least = round < N_ROUNDS ? ldexp(fabs(node_at(grower, OPF_ROOT)->total), -2 * round) : 0;
    for (guint32 i = 0; i < grower->buds->len; i++) {
      Bud bud = *bud_at(grower, i);
      const OpfNode *node = node_at(grower, bud.node);

      if (!(node->flags & OPF_NODE_PRUNED) || fabs(node->total) < least)
        continue;
      if (g_cancellable_set_error_if_cancelled(cancellable, error))
        return FALSE;
      if (grower->nodes->len >= room || grower->n_moves >= MAX_MOVES)
        return TRUE;
      open_bud(grower, bud);
    }
  }
  return TRUE;
}

GArray *opf_bottom_up_nodes(const OpfGroups *groups, const OpfMergedStacks *merged,
                            GCancellable *cancellable, GError **error)
{
  gsize n_walkers = 0, most = 0;
  for (guint32 i = 0; i < groups->n_groups; i++) {
    n_walkers += groups->groups[i].n_cells;
    most = MAX(most, groups->groups[i].n_cells);
  }

  g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(OpfNode));
  g_autoptr(GArray) buds = g_array_new(FALSE, FALSE, sizeof(Bud));
  g_autofree Walker *walkers = g_new(Walker, n_walkers);
  g_autofree Walker *spare = g_new(Walker, most);
  g_autofree guint32 *latest_bud =
      g_new0(guint32, (gsize)merged->stacks.profile->n_functions + OPF_N_THREAD_STATES);
  Grower grower = {&merged->stacks, nodes, buds, walkers, spare, latest_bud};

  plant(&grower, groups);
  return grow(&grower, cancellable, error) ? opf_sort_nodes(nodes, merged->ranks, NULL) : NULL;
}
