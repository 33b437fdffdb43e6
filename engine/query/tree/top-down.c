/* The top-down tree: the merged stacks that have samples, once for each group. */
#include "query/tree/builder.h"

#include <math.h>

#include "base/limits.h"
#include "query/filter/rollup.h"
#include "query/work.h"

/* The share of all weight below which a tree that is too large first loses nodes. */
#define FIRST_CUT 1e-6
#define NODES_AT_A_TIME 1024

typedef OpfCost StateCosts[OPF_N_THREAD_STATES];

typedef struct {
  const OpfGroups *groups;
  const OpfExpandedStacks *stacks;
  GArray *nodes; /* longer than `n_nodes` until the end, as appending one by one is slow */
  guint32 n_nodes;
  OpfRollup *rollup;
  guint32 *stack_nodes;
  StateCosts *states; /* by expanded stack, if the filter has waits */
  double cut;         /* nodes this light are left out; negative to keep all */
} Writer;

static OpfNode *node_at(const Writer *writer, guint32 node)
{
  return &g_array_index(writer->nodes, OpfNode, node);
}

static inline guint32 add_node(Writer *writer, guint32 parent, OpfNodeKind kind, guint32 id,
                               OpfCost total)
{
  if (writer->n_nodes == writer->nodes->len)
    g_array_set_size(writer->nodes, writer->n_nodes + NODES_AT_A_TIME);
  *node_at(writer, writer->n_nodes) = opf_node(parent, kind, id, total);
  return writer->n_nodes++;
}

static void write_self(Writer *writer, guint32 expanded)
{
  guint32 node = writer->stack_nodes[expanded];

  if (!writer->states || opf_expanded_is_wait(writer->stacks, expanded)) {
    node_at(writer, node)->self = writer->rollup->self[expanded].weight;
    return;
  }
  const OpfCost *costs = writer->states[expanded];
  node_at(writer, node)->self = costs[OPF_THREAD_RUNNING].weight;
  for (OpfThreadState state = OPF_THREAD_SLEEPING; state < OPF_N_THREAD_STATES; state++) {
    if (costs[state].weight > 0) {
      guint32 wait = add_node(writer, node, OPF_NODE_WAIT, state, costs[state]);
      node_at(writer, wait)->self = costs[state].weight;
    }
  }
}

static void tally_states(Writer *writer, const OpfGroup *group, gboolean forget)
{
  for (gsize i = 0; writer->states && i < group->n_cells; i++) {
    const OpfCell *cell = &group->cells[i];
    OpfCost *sum = &writer->states[opf_expanded_of_stack(writer->stacks, cell->stack)][cell->state];
    if (forget)
      *sum = (OpfCost){0};
    else
      opf_cost_add(sum, cell->cost);
  }
}

static void write_group(Writer *writer, const OpfGroup *group, guint32 top)
{
  const OpfRollup *rollup = writer->rollup;
  const OpfLocation *locations = writer->stacks->profile->locations;

  opf_rollup_fill(writer->rollup, writer->stacks, group->cells, group->n_cells);
  tally_states(writer, group, FALSE);
  writer->stack_nodes[OPF_ROOT] = top;
  write_self(writer, OPF_ROOT);
  for (guint32 i = OPF_ROOT; (i = opf_rollup_next(rollup, i)) != OPF_NONE;) {
    const OpfExpandedStack *expanded = &writer->stacks->rows[i];
    guint32 parent = writer->stack_nodes[expanded->parent];

    if (writer->cut >= 0 && !(fabs(rollup->total[i].weight) > writer->cut)) {
      node_at(writer, parent)->flags |= OPF_NODE_PRUNED;
      i = expanded->end - 1;
      continue;
    }
    const OpfLocation *location = &locations[expanded->location];
    guint32 node =
        add_node(writer, parent, OPF_NODE_FUNCTION, location->function, rollup->total[i]);
    node_at(writer, node)->flags = location->inlined_into != OPF_NONE ? OPF_NODE_INLINED : 0;
    writer->stack_nodes[i] = node;
    write_self(writer, i);
  }
  tally_states(writer, group, TRUE);
}

/* Returns FALSE if the tree is too large, or the work was cancelled. */
static gboolean write_tree(Writer *writer, GCancellable *cancellable)
{
  const OpfGroups *groups = writer->groups;
  gsize n_copies = writer->states ? OPF_N_THREAD_STATES : 1;
  gsize room = ((gsize)writer->stacks->n_rows + groups->n_groups) * n_copies + OPF_MAX_ADDED_NODES;

  writer->n_nodes = 0;
  add_node(writer, OPF_NONE, OPF_NODE_ROOT, OPF_NONE, groups->filter->cost);
  for (guint32 i = 0; i < groups->n_groups; i++) {
    const OpfGroup *group = &groups->groups[i];
    write_group(writer, group,
                groups->separation == OPF_SEPARATE_NONE
                    ? OPF_ROOT
                    : add_node(writer, OPF_ROOT, OPF_NODE_GROUP, i, group->cost));
    if (writer->n_nodes > room || g_cancellable_is_cancelled(cancellable))
      return FALSE;
  }
  return TRUE;
}

GArray *opf_top_down_nodes(const OpfGroups *groups, const OpfMergedStacks *merged,
                           GCancellable *cancellable, GError **error)
{
  guint32 n_rows = merged->stacks.n_rows;
  g_autoptr(GArray) nodes =
      g_array_sized_new(FALSE, FALSE, sizeof(OpfNode), n_rows + NODES_AT_A_TIME);
  g_autoptr(OpfRollup) rollup = opf_rollup_new_empty(&merged->stacks);
  g_autofree guint32 *stack_nodes = OPF_NEW_LARGE(guint32, n_rows);
  g_autofree StateCosts *states = groups->filter->has_waits ? g_new0(StateCosts, n_rows) : NULL;
  Writer writer = {groups, &merged->stacks, nodes, 0, rollup, stack_nodes, states, -1};

  opf_use_huge_pages(nodes->data, n_rows * sizeof(OpfNode));
  for (double share = FIRST_CUT; !write_tree(&writer, cancellable); share *= 4) {
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
      return NULL;
    writer.cut = share < 1 ? share * fabs(groups->filter->cost.weight) : INFINITY;
  }
  return g_array_set_size(g_steal_pointer(&nodes), writer.n_nodes);
}
