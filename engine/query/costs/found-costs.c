#include "query/costs/found-costs.h"

#include "query/live/group-cells.h"
#include "query/live/stack-marks.h"
#include "query/tree/builder.h"

typedef struct {
  const OpfSought *sought;
  GArray *costs;
} Request;

/* What was sought last. */
typedef struct {
  guint8 *functions;
  guint32 n_functions;
  guint8 waits[OPF_N_THREAD_STATES];
  guint32 number; /* changes when a flag does */
} Latest;

static gpointer costs_new(void)
{
  return g_array_new(FALSE, TRUE, sizeof(OpfFoundCost));
}

static gboolean add_batch(gpointer sums, const OpfBatch *batch, GError **error)
{
  const OpfSought *sought = ((const Request *)batch->data)->sought;
  g_autoptr(GArray) all = opf_batch_group_cells(batch, error);
  const OpfGroupCell *cells = all ? (const OpfGroupCell *)all->data : NULL;
  g_autoptr(OpfFilter) filter =
      all ? opf_filter_new_of_group_cells(batch->profile, batch->filter->query, cells, all->len,
                                          error)
          : NULL;
  if (!filter)
    return FALSE;

  g_autofree guint8 *marks = opf_mark_stacks(filter->stacks, sought->functions);
  GArray *costs = sums;
  for (guint i = 0; i < all->len; i++) {
    const OpfCell *cell = &filter->cells[i];
    guint32 place = cells[i].group + 1;
    gboolean has_wait_node =
        cell->state != OPF_THREAD_RUNNING &&
        !opf_expanded_is_wait(filter->stacks, opf_expanded_of_stack(filter->stacks, cell->stack));

    g_array_set_size(costs, MAX(costs->len, place + 1));
    g_array_index(costs, OpfFoundCost, place).all += cell->cost.weight;
    if (marks[(guint32)(cell->stack + 1)] || (has_wait_node && sought->waits[cell->state]))
      g_array_index(costs, OpfFoundCost, place).found += cell->cost.weight;
  }
  return TRUE;
}

static gboolean add_recent(gpointer settled, const OpfBatch *recent, GError **error)
{
  Request *request = recent->data;

  request->costs = g_array_copy(settled);
  return add_batch(request->costs, recent, error);
}

static void latest_free(gpointer data)
{
  g_autofree Latest *latest = data;
  g_free(latest->functions);
}

static void note_sought(Latest *latest, const OpfSought *sought, guint32 n_functions)
{
  if (latest->n_functions > n_functions ||
      memcmp(latest->waits, sought->waits, sizeof latest->waits) != 0 ||
      (latest->functions && memcmp(latest->functions, sought->functions, latest->n_functions) != 0))
    latest->number++;
  g_free(latest->functions);
  latest->functions = g_memdup2(sought->functions, n_functions);
  latest->n_functions = n_functions;
  memcpy(latest->waits, sought->waits, sizeof latest->waits);
}

GArray *opf_found_costs(const OpfFilter *filter, const OpfSought *sought, GCancellable *cancellable,
                        GError **error)
{
  static const OpfRunningQuery seeking = {"search", costs_new, (GDestroyNotify)g_array_unref,
                                          add_batch, add_recent};
  g_autoptr(OpfMemoSlot) slot = opf_memo_lock(filter->memo, "sought", latest_free);
  Latest *latest = slot->data = slot->data ?: g_new0(Latest, 1);
  Request request = {sought};

  note_sought(latest, sought, filter->profile->n_functions);
  if (!opf_running_query_ask(
          &seeking,
          (OpfAsking){filter, &request, latest->number, .separation = filter->query->separation},
          cancellable, error))
    g_clear_pointer(&request.costs, g_array_unref);
  return request.costs;
}
