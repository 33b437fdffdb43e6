#include "query/timing/latency.h"

#include <math.h>

#include "base/limits.h"

/* A thread may fall into step by chance. It is periodic if this share of its periods is within a
 * quarter of their median. */
#define LEAST_REGULAR_SHARE 0.4
#define NOTABLE_PERIODS 100
/* No real time is longer, and sums of such times do not overflow. */
#define LONGEST_TIME (G_MAXUINT64 / 16)

/* Every Java program has these. */
static const char *const housekeepers[] = {"VM Periodic Tas", "Monitor Deflati", "G1 Service",
                                           "VM Thread", NULL};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static const OpfTiming *timing_at(const GPtrArray *timings, guint index)
{
  return timings->pdata[index];
}

static int compare_values(gconstpointer a, gconstpointer b)
{
  return COMPARE((*(const OpfTiming *const *)a)->value, (*(const OpfTiming *const *)b)->value);
}

static int compare_counts(gconstpointer a, gconstpointer b)
{
  return COMPARE((*(const OpfTiming *const *)b)->count, (*(const OpfTiming *const *)a)->count);
}

guint64 opf_distribution_quantile(const OpfDistribution *distribution, double share)
{
  double left = distribution->count * share;
  guint i = 0;

  for (; i + 1 < distribution->bins->len; i++)
    if ((left -= (double)timing_at(distribution->bins, i)->count) <= 0)
      break;
  return timing_at(distribution->bins, i)->value;
}

static void sum_up(OpfDistribution *distribution)
{
  if (distribution->bins->len == 0)
    return;
  g_ptr_array_sort(distribution->bins, compare_values);
  for (guint i = 0; i < distribution->bins->len; i++)
    distribution->count += (double)timing_at(distribution->bins, i)->count;
  distribution->min = timing_at(distribution->bins, 0)->value;
  distribution->median = opf_distribution_quantile(distribution, 0.5);
  distribution->p99 = opf_distribution_quantile(distribution, 0.99);
  distribution->max = timing_at(distribution->bins, distribution->bins->len - 1)->value;
}

static gboolean is_regular(const OpfDistribution *period)
{
  double n_near = 0;

  for (guint i = 0; i < period->bins->len; i++) {
    const OpfTiming *bin = timing_at(period->bins, i);
    if (MAX(bin->value, period->median) - MIN(bin->value, period->median) <= period->median / 4)
      n_near += (double)bin->count;
  }
  return n_near > 0 && n_near >= LEAST_REGULAR_SHARE * period->count;
}

static void clear_thread(gpointer data)
{
  const OpfPeriodicThread *thread = data;

  g_ptr_array_unref(thread->period.bins);
  g_ptr_array_unref(thread->wakeup.bins);
  g_ptr_array_unref(thread->wakers);
  g_array_unref(thread->outliers);
}

static int compare_threads(gconstpointer a, gconstpointer b)
{
  const OpfPeriodicThread *first = a, *second = b;
  return COMPARE(second->period.count, first->period.count);
}

/* An array of OpfPeriodicThread without outliers. `passes` is as in a filter. */
static GArray *find_threads(const OpfProfile *profile, const guint8 *passes)
{
  GArray *threads = g_array_new(FALSE, FALSE, sizeof(OpfPeriodicThread));
  g_auto(OpfIdMap) indexes = {0};

  g_array_set_clear_func(threads, clear_thread);
  for (guint32 i = 0; i < profile->n_timings; i++) {
    const OpfTiming *timing = &profile->timings[i];

    if (timing->count == 0 || timing->value > LONGEST_TIME || timing->kind >= OPF_N_TIMING_KINDS ||
        (passes && !passes[timing->thread + 1]))
      continue;
    if (opf_id_map_get(&indexes, timing->thread) == OPF_NONE) {
      OpfPeriodicThread thread = {timing->thread,
                                  {g_ptr_array_new()},
                                  {g_ptr_array_new()},
                                  g_ptr_array_new(),
                                  g_array_new(FALSE, FALSE, sizeof(OpfOutlier))};
      opf_id_map_set(&indexes, timing->thread, threads->len);
      g_array_append_val(threads, thread);
    }
    const OpfPeriodicThread *thread =
        &g_array_index(threads, OpfPeriodicThread, opf_id_map_get(&indexes, timing->thread));
    GPtrArray *lists[] = {thread->period.bins, thread->wakeup.bins, thread->wakers};
    g_ptr_array_add(lists[timing->kind], (gpointer)timing);
  }
  for (guint i = threads->len; i-- > 0;) {
    OpfPeriodicThread *thread = &g_array_index(threads, OpfPeriodicThread, i);

    sum_up(&thread->period);
    sum_up(&thread->wakeup);
    g_ptr_array_sort(thread->wakers, compare_counts);
    if (!is_regular(&thread->period))
      g_array_remove_index_fast(threads, i);
  }
  g_array_sort(threads, compare_threads);
  return threads;
}

gboolean opf_profile_has_notable_latency(const OpfProfile *profile)
{
  g_autoptr(GArray) threads = find_threads(profile, NULL);

  for (guint i = 0; i < threads->len; i++) {
    const OpfPeriodicThread *thread = &g_array_index(threads, OpfPeriodicThread, i);
    OpfRunId run = profile->processes[profile->threads[thread->thread].process].run;

    if (thread->period.count >= NOTABLE_PERIODS &&
        !g_strv_contains(housekeepers, profile->threads[thread->thread].name) &&
        thread->period.count * (double)thread->period.median >=
            (double)opf_profile_elapsed_time(profile, run) / 3)
      return TRUE;
  }
  return FALSE;
}

static int compare_outliers(gconstpointer a, gconstpointer b)
{
  const OpfSpan *first = ((const OpfOutlier *)a)->span, *second = ((const OpfOutlier *)b)->span;

  return first->kind != second->kind
             ? COMPARE(first->kind, second->kind)
             : COMPARE(second->end - second->start, first->end - first->start);
}

static void blame_wakeups(const OpfPeriodicThread *thread)
{
  OpfOutlier *outliers = (OpfOutlier *)thread->outliers->data;
  /* A file may have more than a recording keeps. */
  guint length = MIN(thread->outliers->len, 2 * OPF_MAX_OUTLIERS);

  for (guint i = 0; i < length; i++) {
    const OpfSpan *period = outliers[i].span;
    double excess = (double)(period->end - period->start) - (double)thread->period.median;

    for (guint k = 0; outliers[i].cause && k < length; k++) {
      const OpfSpan *wakeup = outliers[k].span;
      if (!outliers[k].cause && wakeup->start >= period->start && wakeup->end <= period->end &&
          (double)(wakeup->end - wakeup->start) > excess / 2)
        outliers[i].wakeup = wakeup;
    }
  }
}

static void add_outliers(const OpfLatency *latency)
{
  const OpfProfile *profile = latency->filter->profile;
  const OpfStalls *periods = latency->long_periods;
  g_autofree GArray **lists = g_new0(GArray *, (gsize)profile->n_threads + 1);

  for (guint32 i = 0; i < latency->n_threads; i++)
    lists[latency->threads[i].thread + 1] = latency->threads[i].outliers;
  for (guint32 i = 0; i < periods->length; i++) {
    const OpfStall *period = &periods->list[i];
    if (lists[period->span->thread + 1])
      g_array_append_vals(lists[period->span->thread + 1],
                          &(OpfOutlier){period->span, &period->cause}, 1);
  }
  OPF_FOR_EACH_SPAN (span, profile, OPF_SPAN_LATE_WAKEUP)
    if (lists[(guint32)(span->thread + 1)] && span->end > span->start)
      g_array_append_vals(lists[(guint32)(span->thread + 1)], &(OpfOutlier){span, .wakeup = span},
                          1);
  for (guint32 i = 0; i < latency->n_threads; i++) {
    g_array_sort(latency->threads[i].outliers, compare_outliers);
    blame_wakeups(&latency->threads[i]);
  }
}

OpfLatency *opf_latency_new(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  g_autoptr(GArray) threads = find_threads(filter->profile, filter->thread_passes);
  g_autofree guint64 *periods = g_new0(guint64, (gsize)filter->profile->n_threads + 1);

  for (guint i = 0; i < threads->len; i++) {
    const OpfPeriodicThread *thread = &g_array_index(threads, OpfPeriodicThread, i);
    periods[thread->thread] = thread->period.median;
  }
  OpfStalls *long_periods = opf_stalls_new_of_long_periods(filter, periods, cancellable, error);
  if (!long_periods)
    return NULL;

  OpfLatency *latency = g_atomic_rc_box_new(OpfLatency);

  *latency = (OpfLatency){opf_filter_ref(filter), long_periods, .n_threads = threads->len};
  latency->threads = g_array_steal(threads, NULL);
  add_outliers(latency);
  return latency;
}

static void clear_latency(gpointer data)
{
  OpfLatency *latency = data;

  for (guint32 i = 0; i < latency->n_threads; i++)
    clear_thread(&latency->threads[i]);
  g_free(latency->threads);
  opf_stalls_unref(latency->long_periods);
  opf_filter_unref(latency->filter);
}

void opf_latency_unref(OpfLatency *latency)
{
  g_atomic_rc_box_release_full(latency, clear_latency);
}

OpfBars opf_bars_of(const OpfDistribution *distribution, guint wanted)
{
  /* Narrower bars than the bins would leave gaps that mean nothing. */
  guint64 least = MAX((distribution->max - distribution->min) / wanted, distribution->max / 250);
  OpfBars bars = {.width = OPF_NS_PER_US / 10};

  for (guint step = 0; bars.width < least; step++)
    bars.width = step % 3 == 1 ? bars.width / 2 * 5 : bars.width * 2;
  bars.start = distribution->min / bars.width * bars.width;
  bars.n_bars = (guint)((distribution->max - bars.start) / bars.width) + 1;
  bars.counts = g_new0(double, bars.n_bars);
  for (guint i = 0; i < distribution->bins->len; i++) {
    const OpfTiming *bin = timing_at(distribution->bins, i);
    double *count = &bars.counts[(bin->value - bars.start) / bars.width];

    *count += (double)bin->count;
    bars.highest = MAX(bars.highest, *count);
  }
  return bars;
}

void opf_bars_clear(OpfBars *bars)
{
  g_clear_pointer(&bars->counts, g_free);
}

double opf_bars_height(const OpfBars *bars, double count)
{
  return count > 0 ? log(3 * count) / log(3 * bars->highest) : 0;
}
