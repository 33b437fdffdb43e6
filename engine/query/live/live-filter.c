#include "query/live/live-filter.h"

#include <math.h>

#include "model/latest-part.h"
#include "query/live/running.h"
#include "query/live/sequel.h"
#include "query/live/stack-marks.h"

/* The time of a cycle is known better with every sample. Sums by the old value go on until it is
 * this far off. */
#define SCALE_TOLERANCE 0.01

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

static gpointer extend_cover(const OpfProfile *profile, OpfEarlier earlier, gconstpointer query)
{
  return opf_span_cover_new_after(earlier.result, profile, query);
}

static OpfSpanCover *find_cover(OpfMemo *memo, const OpfProfile *profile, const OpfQuery *query)
{
  static const OpfSequel covering = {"cover", extend_cover, (GBoxedCopyFunc)opf_span_cover_ref,
                                     (GDestroyNotify)opf_span_cover_unref};
  return query->inside.kind == OPF_NONE ? NULL : opf_sequel_make(&covering, memo, profile, query);
}

static void steady_scale(OpfMemo *memo, OpfSource *source)
{
  g_autoptr(OpfMemoSlot) slot = opf_memo_lock(memo, "scale", g_free);
  double *held = slot->data = slot->data ?: g_new0(double, 1);

  if (fabs(source->scale - *held) > SCALE_TOLERANCE * source->scale)
    *held = source->scale;
  source->scale = *held;
}

static void free_marks(gpointer marks)
{
  opf_stack_marks_clear(marks);
  g_free(marks);
}

static gboolean find_kept_stacks(OpfFilter *filter, const OpfFilter *like,
                                 GCancellable *cancellable, GError **error)
{
  if (!opf_query_has_transform(filter->query, OPF_TRANSFORM_FOCUS) &&
      !opf_query_has_transform(filter->query, OPF_TRANSFORM_DROP))
    return TRUE;
  if (like && opf_query_transforms_equal(like->query, filter->query)) {
    filter->kept = opf_column_share(&like->kept);
    return TRUE;
  }

  g_autoptr(OpfMemoSlot) slot = opf_memo_lock(filter->memo, "kept stacks", free_marks);
  OpfStackMarks *marks = slot->data = slot->data ?: g_new0(OpfStackMarks, 1);
  if (!opf_stack_marks_update(marks, filter, NULL, cancellable, error))
    return FALSE;
  filter->kept = opf_column_share(&marks->by_stack);
  return TRUE;
}

/* Takes `parts`. `like` is a live filter of the same snapshot, or NULL. */
static OpfFilter *new_live(OpfMemo *memo, OpfAccountParts *parts, const OpfQuery *query,
                           const OpfFilter *like, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfFilter) filter = opf_filter_new_unweighed(
      parts->profile, query, parts, find_cover(memo, parts->profile, query), error);

  if (!filter)
    return NULL;
  filter->memo = opf_memo_ref(memo);
  if (filter->n_sources == 2 &&
      opf_event_estimates_time(&filter->profile->events[filter->sources[0].event]))
    steady_scale(memo, &filter->sources[0]);
  return find_kept_stacks(filter, like, cancellable, error) &&
                 opf_running_query_ask(&totalling, (OpfAsking){filter, filter}, cancellable, error)
             ? g_steal_pointer(&filter)
             : NULL;
}

OpfFilter *opf_filter_new_live(OpfMemo *memo, const OpfProfile *profile, const OpfQuery *query,
                               GCancellable *cancellable, GError **error)
{
  return new_live(memo, find_parts(memo, profile), query, NULL, cancellable, error);
}

OpfFilter *opf_filter_new_like(const OpfFilter *filter, const OpfQuery *query,
                               GCancellable *cancellable, GError **error)
{
  return filter->memo ? new_live(filter->memo, opf_account_parts_ref(filter->parts), query, filter,
                                 cancellable, error)
                      : opf_filter_new(filter->profile, query, cancellable, error);
}

OpfFilter *opf_filter_new_for_event(const OpfFilter *filter, const char *event,
                                    GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfQuery) query = opf_query_copy(filter->query);
  opf_query_set_event(query, event);
  return opf_filter_new_like(filter, query, cancellable, error);
}

OpfFilter *opf_filter_new_for_spans(const OpfFilter *filter)
{
  OpfFilter *all = opf_filter_new_unweighed(
      filter->profile, NULL, filter->parts ? opf_account_parts_ref(filter->parts) : NULL, NULL,
      NULL);

  all->memo = filter->memo ? opf_memo_ref(filter->memo) : NULL;
  return all;
}

/* The start of the stalls that go on at `time`, but no earlier than doubles the part's length. */
static guint64 reach_back_to_stalls(const OpfProfile *profile, guint64 time)
{
  guint64 earliest = time, length = profile->end - MIN(time, profile->end);

  OPF_FOR_EACH_SPAN (stall, profile, OPF_SPAN_STALL)
    if (stall->end >= time)
      earliest = MIN(earliest, stall->start);
  return MAX(MAX(earliest, time - MIN(time, length)), 1);
}

OpfFilter *opf_filter_new_since(const OpfFilter *filter, guint64 time, GCancellable *cancellable,
                                GError **error)
{
  guint64 since = reach_back_to_stalls(filter->profile, time);
  g_autoptr(OpfProfile) part = opf_profile_latest_part(opf_profile_whole(filter->profile), since);
  g_autoptr(OpfQuery) query = opf_query_copy(filter->query);

  /* The default event would be another if this one has no samples in the part. */
  opf_query_set_event(query, filter->n_sources > 0 ? filter->event : NULL);

  OpfFilter *latest = opf_filter_new(part, query, cancellable, error);
  if (latest)
    latest->since = since;
  return latest;
}
