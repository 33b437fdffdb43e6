#include "query/live/live-filter.h"

#include "query/live/running.h"

typedef struct {
  OpfCost cost;
  double running_weight;
  gboolean has_any;
} Total;

static gpointer total_new(void)
{
  return g_new0(Total, 1);
}

static gboolean add_to_total(gpointer sums, const OpfBatch *batch, GError **error)
{
  const GArray *cells = batch->cells;
  Total *total = sums;

  for (guint i = 0; i < cells->len; i++) {
    const OpfCell *cell = &g_array_index(cells, OpfCell, i);
    opf_cost_add(&total->cost, cell->cost);
    total->running_weight += cell->state == OPF_THREAD_RUNNING ? cell->cost.weight : 0;
    total->has_any = TRUE;
  }
  return TRUE;
}

static gboolean set_total(gpointer sums, const OpfBatch *recent, GError **error)
{
  OpfFilter *filter = recent->data;
  Total total = *(const Total *)sums;

  add_to_total(&total, recent, error);
  filter->cost = total.cost;
  filter->running_weight = total.running_weight;
  filter->is_empty = !total.has_any;
  return TRUE;
}

static const OpfRunningQuery totalling = {"total", total_new, g_free, add_to_total, set_total};

static OpfAccountParts *find_parts(OpfMemo *memo, const OpfProfile *profile)
{
  g_autoptr(OpfMemoSlot) slot = opf_memo_lock(memo, "parts", (GDestroyNotify)opf_parts_finder_free);

  if (!slot->data)
    slot->data = opf_parts_finder_new();
  return opf_parts_finder_update(slot->data, profile);
}

static gboolean can_be_live(const OpfProfile *profile, const OpfQuery *query)
{
  for (OpfEventId event = 0; event < profile->n_events; event++)
    if ((profile->events[event].flags & OPF_EVENT_OF_HEAP) ||
        (opf_event_estimates_time(&profile->events[event]) && opf_has_wall_clock(profile)))
      return FALSE;
  return query->transforms->len == 0 && query->inside.kind == OPF_NONE && query->from == 0 &&
         query->to == OPF_TIME_END;
}

/* Takes `parts`. */
static OpfFilter *new_live(OpfMemo *memo, OpfAccountParts *parts, const OpfQuery *query,
                           GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfFilter) filter = opf_filter_new_unweighed(parts->profile, query, parts, error);

  if (!filter)
    return NULL;
  filter->memo = opf_memo_ref(memo);
  return opf_running_query_ask(&totalling, (OpfAsking){filter, filter}, cancellable, error)
             ? g_steal_pointer(&filter)
             : NULL;
}

OpfFilter *opf_filter_new_live(OpfMemo *memo, const OpfProfile *profile, const OpfQuery *query,
                               GCancellable *cancellable, GError **error)
{
  if (can_be_live(profile, query))
    return new_live(memo, find_parts(memo, profile), query, cancellable, error);

  g_autoptr(OpfProfile) shortened = opf_memo_shorten(memo, profile);
  return opf_filter_new(shortened, query, cancellable, error);
}

OpfFilter *opf_filter_new_like(const OpfFilter *filter, const OpfQuery *query,
                               GCancellable *cancellable, GError **error)
{
  return filter->memo && can_be_live(filter->profile, query)
             ? new_live(filter->memo, opf_account_parts_ref(filter->parts), query, cancellable,
                        error)
             : opf_filter_new(filter->profile, query, cancellable, error);
}
