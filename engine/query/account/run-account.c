#include "query/account/run-account.h"

#include "query/account/blame.h"
#include "query/work.h"

typedef struct {
  OpfRunAccount *account;
  OpfIdMap cells[2]; /* by stack and thread; the second for the lack of a CPU */
} Tally;

static void tally_clear(Tally *tally)
{
  opf_id_map_clear(&tally->cells[0]);
  opf_id_map_clear(&tally->cells[1]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

static void add_time(OpfTimes *times, OpfAccountPart part, double time)
{
  times->parts[part] += time;
  times->total += time;
}

static OpfAccountPart add_wait(Tally *tally, const OpfBlamedSample *sample)
{
  const OpfRunAccount *account = tally->account;
  const OpfSamples *waits = sample->source->samples;
  gsize i = sample->index;
  OpfCauseKind kind = opf_wait_cause_kind(account->parts, waits, i);
  OpfIdMap *cells = &tally->cells[kind == OPF_CAUSE_PREEMPTED];
  guint64 key = opf_id_pair(opf_samples_stack(waits, i), opf_samples_thread(waits, i));
  guint32 index = opf_id_map_get(cells, key);

  if (index == OPF_NONE) {
    OpfWaitCell cell = {opf_samples_stack(waits, i), opf_samples_thread(waits, i), kind,
                        opf_wait_part(account->parts, waits, i)};
    index = account->waits->len;
    g_array_append_val(account->waits, cell);
    opf_id_map_set(cells, key, index);
  }
  OpfWaitCell *cell = &g_array_index(account->waits, OpfWaitCell, index);
  opf_cost_add(&cell->cost, (OpfCost){sample->weight, opf_samples_count(waits, i)});
  cell->explained += sample->explained;
  return cell->part;
}

static OpfAccountPart add_running(OpfRunAccount *account, const OpfBlamedSample *sample)
{
  const OpfSamples *samples = sample->source->samples;
  OpfStackId stack = opf_samples_stack(samples, sample->index);
  gsize ahead = MIN(sample->index + OPF_PREFETCH_DISTANCE, samples->length - 1);
  guint32 later = opf_samples_stack(samples, ahead) + 1;

  __builtin_prefetch(&account->explained_running[later], 1);
  __builtin_prefetch(&account->parts->running_parts[later]);
  account->explained_running[(guint32)(stack + 1)] += sample->explained;
  return opf_running_part(account->parts, stack);
}

static void add_sample(const OpfBlamedSample *sample, gpointer data)
{
  Tally *tally = data;
  OpfRunAccount *account = tally->account;
  guint32 thread = opf_samples_thread(sample->source->samples, sample->index) + 1;
  OpfAccountPart part =
      sample->source->waits ? add_wait(tally, sample) : add_running(account, sample);

  add_time(&account->threads[thread], part, sample->weight);
  add_time(&account->all_threads, part, sample->weight);
  add_time(&account->explained_by_thread[thread], part, sample->explained);
  add_time(&account->run, part, sample->explained);
}

static gboolean add_without_blame(Tally *tally, GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = tally->account->filter;

  for (guint s = 0; s < filter->n_sources && filter->has_waits; s++) {
    const OpfSource *source = &filter->sources[s];
    for (gsize i = source->first; i < source->end; i++) {
      if (opf_should_stop(i, cancellable, error))
        return FALSE;
      double weight = opf_filter_weight(filter, source, i);
      if (weight > 0 && opf_filter_passes(filter, source, i))
        add_sample(&(OpfBlamedSample){source, i, weight, source->waits ? 0 : weight}, tally);
    }
  }
  return TRUE;
}

static gboolean can_share_wall_clock(const OpfFilter *filter)
{
  const OpfProfile *profile = filter->profile;

  for (OpfRunId run = 0; run < profile->n_runs; run++)
    if (profile->runs[run].target == OPF_TARGET_SYSTEM)
      return FALSE;
  for (guint s = 0; s < filter->n_sources; s++) {
    const OpfSamples *samples = filter->sources[s].samples;
    if (samples->length > 0 && !(samples->has_times && samples->has_threads))
      return FALSE;
  }
  return filter->n_sources == 2;
}

/* The query for all of the time that `filter` chooses from. */
static OpfQuery *widen_query(const OpfFilter *filter)
{
  OpfQuery *query = opf_query_copy(filter->query);

  if (opf_find_event(filter->profile, OPF_EVENT_OFF_CPU) == OPF_NONE)
    return query;
  opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, NULL, 0);
  opf_query_set_event(query, opf_has_wall_clock(filter->profile) ? OPF_EVENT_WALL_CLOCK
                                                                 : OPF_EVENT_OFF_CPU);
  query->separation = OPF_SEPARATE_NONE;
  query->inverted = FALSE;
  return query;
}

static OpfFilter *widen(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfQuery) query = widen_query(filter);
  return opf_query_equal(query, filter->query)
             ? opf_filter_ref(filter)
             : opf_filter_new(filter->profile, query, cancellable, error);
}

gboolean opf_run_account_fits(const OpfRunAccount *account, const OpfFilter *filter)
{
  g_autoptr(OpfQuery) query = widen_query(filter);
  return account->filter->profile == filter->profile &&
         opf_query_equal(account->filter->query, query);
}

OpfRunAccount *opf_run_account_new(const OpfFilter *filter, GCancellable *cancellable,
                                   GError **error)
{
  const OpfProfile *profile = filter->profile;
  g_autoptr(OpfRunAccount) account = g_atomic_rc_box_new0(OpfRunAccount);
  g_auto(Tally) tally = {account};

  account->filter = widen(filter, cancellable, error);
  if (!account->filter)
    return NULL;
  account->parts = opf_account_parts_new(profile);
  account->is_wall_clock = can_share_wall_clock(account->filter);
  account->threads = g_new0(OpfTimes, (gsize)profile->n_threads + 1);
  account->explained_by_thread = g_new0(OpfTimes, (gsize)profile->n_threads + 1);
  account->explained_running = OPF_NEW0_LARGE(double, (gsize)profile->n_stacks + 1);
  account->waits = g_array_new(FALSE, FALSE, sizeof(OpfWaitCell));

  gboolean is_done = account->is_wall_clock
                         ? opf_blame_samples(account->filter, account->parts, add_sample, &tally,
                                             cancellable, error)
                         : add_without_blame(&tally, cancellable, error);
  return is_done ? g_steal_pointer(&account) : NULL;
}

OpfRunAccount *opf_run_account_ref(const OpfRunAccount *account)
{
  return g_atomic_rc_box_acquire((OpfRunAccount *)account);
}

static void clear_account(gpointer data)
{
  OpfRunAccount *account = data;

  g_clear_pointer(&account->waits, g_array_unref);
  g_free(account->explained_running);
  g_free(account->explained_by_thread);
  g_free(account->threads);
  g_clear_pointer(&account->parts, opf_account_parts_free);
  g_clear_pointer(&account->filter, opf_filter_unref);
}

void opf_run_account_unref(OpfRunAccount *account)
{
  g_atomic_rc_box_release_full(account, clear_account);
}

gboolean opf_run_account_covers(const OpfRunAccount *account, const OpfFilter *filter)
{
  for (guint s = 0; s < account->filter->n_sources && filter->n_sources > 0; s++)
    if (account->filter->sources[s].event == filter->sources[0].event)
      return TRUE;
  return FALSE;
}
