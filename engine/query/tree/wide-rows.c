/* The part of a top-down tree that is wide enough to be drawn, where all stacks are merged already.
 * Writing a node for each of them would take several times as long as adding them up. */
#include "query/tree/buds.h"

#include "query/work.h"

typedef struct {
  OpfCost by_state[OPF_N_THREAD_STATES];
} Selves;

typedef struct {
  const OpfFilter *filter;
  const OpfExpandedStacks *stacks;
  double least_share;
  const OpfCost *totals; /* by row */
  GArray *nodes;
  GArray *buds; /* one for each node, with its row in `first` */
} Grower;

static OpfCost *add_up_rows(const OpfFilter *filter, const OpfExpandedStacks *stacks)
{
  OpfCost *totals = OPF_NEW0_LARGE(OpfCost, stacks->n_rows);
  const OpfCell *cells = filter->cells;

  for (gsize i = 0; i < filter->n_cells; i++) {
    if (i + OPF_PREFETCH_DISTANCE < filter->n_cells)
      __builtin_prefetch(
          &totals[opf_expanded_of_stack(stacks, cells[i + OPF_PREFETCH_DISTANCE].stack)], 1);
    opf_cost_add(&totals[opf_expanded_of_stack(stacks, cells[i].stack)], cells[i].cost);
  }
  for (guint32 row = stacks->n_rows; --row > OPF_ROOT;)
    opf_cost_add(&totals[stacks->rows[row].parent], totals[row]);
  return totals;
}

static void open_bud(const Grower *grower, OpfBud bud)
{
  const OpfExpandedStack *rows = grower->stacks->rows;
  const OpfProfile *profile = grower->stacks->profile;
  guint first_child = grower->buds->len;

  for (guint32 row = bud.first + 1; row < rows[bud.first].end; row = rows[row].end) {
    const OpfLocation *location = &profile->locations[rows[row].location];
    OpfNode node = opf_node(bud.node, OPF_NODE_FUNCTION, location->function, grower->totals[row]);

    if (node.total == 0 && node.samples == 0)
      continue;
    node.flags = location->inlined_into != OPF_NONE ? OPF_NODE_INLINED : 0;
    g_array_append_vals(grower->buds, &(OpfBud){grower->nodes->len, row, .least = bud.least}, 1);
    g_array_append_val(grower->nodes, node);
  }
  opf_buds_follow_path((OpfBud *)grower->buds->data + first_child, grower->buds->len - first_child,
                       &bud, grower->nodes, profile, grower->least_share);
}

/* Few rows have an open node, so a bit for each spares most cells a look into the map. */
static void add_selves(const Grower *grower)
{
  const OpfFilter *filter = grower->filter;
  guint n_nodes = grower->nodes->len;
  g_autofree Selves *selves = g_new0(Selves, n_nodes);
  g_autofree guint8 *is_open = g_new0(guint8, grower->stacks->n_rows / CHAR_BIT + 1);
  g_auto(OpfIdMap) node_of_row = {0};

  for (guint32 node = 0; node < n_nodes; node++) {
    guint32 row = g_array_index(grower->buds, OpfBud, node).first;
    if (g_array_index(grower->nodes, OpfNode, node).flags & OPF_NODE_PRUNED)
      continue;
    is_open[row / CHAR_BIT] |= 1U << row % CHAR_BIT;
    opf_id_map_set(&node_of_row, row, node);
  }
  for (const OpfCell *cell = filter->cells; cell < filter->cells + filter->n_cells; cell++) {
    guint32 row = opf_expanded_of_stack(grower->stacks, cell->stack);
    if (is_open[row / CHAR_BIT] & 1U << row % CHAR_BIT)
      opf_cost_add(&selves[opf_id_map_get(&node_of_row, row)].by_state[cell->state], cell->cost);
  }
  for (guint32 node = 0; node < n_nodes; node++)
    opf_write_selves(grower->nodes, grower->stacks->profile, node, selves[node].by_state);
}

GArray *opf_wide_rows(const OpfFilter *filter, const char *const *zoom, double least_share,
                      GCancellable *cancellable, GError **error)
{
  const OpfMergedStacks *merged = opf_expanded_stacks_merged(filter->stacks, cancellable, error);
  if (!merged)
    return NULL;

  g_autofree OpfCost *totals = add_up_rows(filter, &merged->stacks);
  g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(OpfNode));
  g_autoptr(GArray) buds = g_array_new(FALSE, FALSE, sizeof(OpfBud));
  const Grower grower = {filter, &merged->stacks, least_share, totals, nodes, buds};
  OpfBud root = {OPF_ROOT, OPF_ROOT, .path = zoom, .least = least_share * filter->cost.weight};

  opf_append_node(nodes, OPF_NONE, OPF_NODE_ROOT, OPF_NONE, filter->cost);
  g_array_append_val(buds, root);
  for (guint i = 0; i < buds->len; i++)
    if (!opf_bud_prune(&g_array_index(buds, OpfBud, i), nodes))
      open_bud(&grower, g_array_index(buds, OpfBud, i));
  add_selves(&grower);
  return opf_sort_nodes(nodes, merged->ranks, NULL);
}
