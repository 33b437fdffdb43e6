#include "query/preorder.h"

#include <stdlib.h>
#include <string.h>

static guint32 *sort_by_rank(const guint32 *ranks, guint32 n_nodes)
{
  guint32 highest = 0;
  for (guint32 node = 0; node < n_nodes; node++)
    highest = MAX(highest, ranks[node]);

  g_autofree guint32 *starts = g_new0(guint32, (gsize)highest + 2);
  guint32 *sorted = g_new(guint32, n_nodes);
  for (guint32 node = 0; node < n_nodes; node++)
    starts[ranks[node] + 1]++;
  for (guint32 rank = 0; rank < highest; rank++)
    starts[rank + 1] += starts[rank];
  for (guint32 node = 0; node < n_nodes; node++)
    sorted[starts[ranks[node]]++] = node;
  return sorted;
}

OpfPreorder opf_preorder(const guint32 *parents, const guint32 *ranks, guint32 n_nodes)
{
  OpfPreorder order = {g_new0(guint32, n_nodes), g_new0(guint32, n_nodes)};
  g_autofree guint32 *sorted = ranks ? sort_by_rank(ranks, n_nodes) : NULL;
  g_autofree guint32 *taken = g_new0(guint32, n_nodes);

  for (guint32 node = n_nodes; node-- > 1;)
    order.size[parents[node]] += ++order.size[node];
  order.size[0]++;

  /* First each node's distance from its parent, then the sums of those. */
  for (guint32 i = 0; i < n_nodes; i++) {
    guint32 node = sorted ? sorted[i] : i;
    if (node > 0) {
      order.position[node] = 1 + taken[parents[node]];
      taken[parents[node]] += order.size[node];
    }
  }
  for (guint32 node = 1; node < n_nodes; node++)
    order.position[node] += order.position[parents[node]];
  return order;
}

void opf_preorder_clear(OpfPreorder *order)
{
  g_free(order->position);
  g_free(order->size);
}

typedef struct {
  const char *name;
  guint32 index;
} Named;

static int compare_named(const void *a, const void *b)
{
  const Named *first = a, *second = b;
  int order = strcmp(first->name, second->name);
  return order != 0 ? order : (first->index > second->index) - (first->index < second->index);
}

guint32 *opf_rank_names(const char *const *names, guint32 n_names)
{
  g_autofree Named *sorted = g_new(Named, (gsize)n_names + 1);
  guint32 *ranks = g_new(guint32, (gsize)n_names + 1);

  for (guint32 i = 0; i < n_names; i++)
    sorted[i] = (Named){names[i], i};
  qsort(sorted, n_names, sizeof *sorted, compare_named);
  for (guint32 i = 0; i < n_names; i++)
    ranks[sorted[i].index] = i;
  return ranks;
}
