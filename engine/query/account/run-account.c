#include "query/account/run-account.h"

#include "query/account/blame.h"
#include "query/live/live-filter.h"
#include "query/live/running.h"
#include "query/work.h"

typedef struct {
  OpfRunAccount *account;
  OpfIdMap cells[2]; /* by stack and thread; the second for the lack of a CPU */
  gsize n_times;     /* in each of the account's arrays by thread */

  /* Only for a live filter. */
  OpfIdMap kinds;    /* a number for each kind of stack that has waited */
  OpfIdMap deputies; /* by that number and a cause's frame: the stack that stands for all */
} Tally;

static void tally_clear(Tally *tally)
{
  opf_id_map_clear(&tally->cells[0]);
  opf_id_map_clear(&tally->cells[1]);
  opf_id_map_clear(&tally->kinds);
  opf_id_map_clear(&tally->deputies);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

static OpfRunAccount *account_new(void)
{
  OpfRunAccount *account = g_atomic_rc_box_new0(OpfRunAccount);

  account->waits = g_array_new(FALSE, FALSE, sizeof(OpfWaitCell));
  return account;
}

static void add_time(OpfTimes *times, OpfAccountPart part, double time)
{
  times->parts[part] += time;
  times->total += time;
}

static OpfWaitCell *add_wait(Tally *tally, const OpfAccountParts *parts,
                             const OpfBlamedSample *sample, OpfStackId stack)
{
  const OpfRunAccount *account = tally->account;
  const OpfSamples *waits = sample->source->samples;
  gsize i = sample->index;
  OpfCauseKind kind = opf_wait_cause_kind(parts, waits, i);
  OpfIdMap *cells = &tally->cells[kind == OPF_CAUSE_PREEMPTED];
  guint64 key = opf_id_pair(stack, opf_samples_thread(waits, i));
  guint32 index = opf_id_map_get(cells, key);

  if (index == OPF_NONE) {
    OpfWaitCell cell = {stack, opf_samples_thread(waits, i), kind, opf_wait_part(parts, waits, i)};
    index = account->waits->len;
    g_array_append_val(account->waits, cell);
    opf_id_map_set(cells, key, index);
  }
  OpfWaitCell *cell = &g_array_index(account->waits, OpfWaitCell, index);
  opf_cost_add(&cell->cost, (OpfCost){sample->weight, opf_samples_count(waits, i)});
  cell->explained += sample->explained;
  return cell;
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

static void add_times(OpfRunAccount *account, const OpfBlamedSample *sample, OpfAccountPart part)
{
  guint32 thread = opf_samples_thread(sample->source->samples, sample->index) + 1;

  add_time(&account->threads[thread], part, sample->weight);
  add_time(&account->all_threads, part, sample->weight);
  add_time(&account->explained_by_thread[thread], part, sample->explained);
  add_time(&account->run, part, sample->explained);
}

static void add_sample(const OpfBlamedSample *sample, gpointer data)
{
  Tally *tally = data;
  OpfRunAccount *account = tally->account;
  OpfStackId stack = opf_samples_stack(sample->source->samples, sample->index);

  add_times(account, sample,
            sample->source->waits ? add_wait(tally, account->parts, sample, stack)->part
                                  : add_running(account, sample));
}

static gboolean add_without_blame(Tally *tally, GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = tally->account->filter;

  for (guint s = 0; s < filter->n_sources; s++) {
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

static void find_kinds(OpfRunAccount *account)
{
  g_autoptr(OpfKindFinder) finder = opf_kind_finder_new(account->filter->stacks);

  for (guint i = 0; i < account->waits->len; i++) {
    OpfWaitCell *cell = &g_array_index(account->waits, OpfWaitCell, i);
    cell->kind =
        opf_kind_finder_find(finder, cell->stack, opf_running_part(account->parts, cell->stack));
  }
  for (gsize i = 0; i <= account->filter->profile->n_stacks; i++)
    if (account->explained_running[i] != 0)
      opf_code_weights_add(
          &account->explained_code,
          opf_kind_finder_find(finder, (OpfStackId)(i - 1), account->parts->running_parts[i]),
          account->explained_running[i]);
}

static gboolean add_all(Tally *tally, GCancellable *cancellable, GError **error)
{
  OpfRunAccount *account = tally->account;
  const OpfFilter *filter = account->filter;

  account->explained_running = OPF_NEW0_LARGE(double, (gsize)filter->profile->n_stacks + 1);
  if (!(account->is_wall_clock
            ? opf_blame_samples(filter, account->parts, add_sample, tally, cancellable, error)
            : add_without_blame(tally, cancellable, error)))
    return FALSE;
  find_kinds(account);
  return TRUE;
}

/* The search for a holder goes by the stacks of the waits, so those stay apart. */
static OpfStackId find_deputy(Tally *tally, const OpfAccountParts *parts, OpfStackId stack,
                              OpfStackKind kind)
{
  const OpfCause *cause = opf_stack_cause(parts, stack);

  if (stack == OPF_NONE || (cause && cause->thread != OPF_NONE))
    return stack;
  if (opf_id_map_get(&tally->kinds, opf_stack_kind_key(kind)) == OPF_NONE)
    opf_id_map_set(&tally->kinds, opf_stack_kind_key(kind), (guint32)tally->kinds.length);

  guint64 key = opf_id_pair(opf_id_map_get(&tally->kinds, opf_stack_kind_key(kind)),
                            cause ? cause->frame : OPF_NONE);
  if (opf_id_map_get(&tally->deputies, key) == OPF_NONE)
    opf_id_map_set(&tally->deputies, key, stack);
  return opf_id_map_get(&tally->deputies, key);
}

static void make_room_for_threads(Tally *tally, const OpfProfile *profile)
{
  OpfRunAccount *account = tally->account;
  gsize length = (gsize)profile->n_threads + 1;

  account->threads = g_renew(OpfTimes, account->threads, length);
  account->explained_by_thread = g_renew(OpfTimes, account->explained_by_thread, length);
  for (; tally->n_times < length; tally->n_times++)
    account->threads[tally->n_times] = account->explained_by_thread[tally->n_times] = (OpfTimes){0};
}

static gboolean add_batch(gpointer data, const OpfBatch *batch, GError **error)
{
  Tally *tally = data;
  const OpfAccountParts *parts = batch->filter->parts;
  g_autoptr(OpfFilter) filter = opf_batch_filter(batch, error);
  if (!filter)
    return FALSE;

  g_autofree OpfStackKind *kinds = opf_kinds_of_batch(batch, filter);
  make_room_for_threads(tally, filter->profile);
  for (gsize i = 0; i < filter->n_cells; i++)
    if (filter->cells[i].state == OPF_THREAD_RUNNING)
      opf_code_weights_add(&tally->account->explained_code, kinds[i], batch->notes[i].explained);
  for (guint i = 0; i < batch->length; i++) {
    const OpfBlamedSample *sample = &batch->samples[i];
    OpfStackKind kind = kinds[batch->cell_of_sample[i]];
    OpfAccountPart part = kind.part;

    if (sample->source->waits) {
      OpfStackId stack = opf_samples_stack(sample->source->samples, sample->index);
      OpfWaitCell *cell = add_wait(tally, parts, sample, find_deputy(tally, parts, stack, kind));
      cell->kind = kind;
      part = cell->part;
    }
    add_times(tally->account, sample, part);
  }
  return TRUE;
}

static gboolean add_recent(gpointer data, const OpfBatch *recent, GError **error)
{
  const Tally *settled = data;
  const OpfRunAccount *old = settled->account;
  OpfRunAccount *account = recent->data;
  g_auto(Tally) tally = {account,
                         {opf_id_map_copy(&settled->cells[0]), opf_id_map_copy(&settled->cells[1])},
                         0,
                         opf_id_map_copy(&settled->kinds),
                         opf_id_map_copy(&settled->deputies)};

  make_room_for_threads(&tally, recent->filter->profile);
  for (gsize i = 0; i < settled->n_times; i++) {
    account->threads[i] = old->threads[i];
    account->explained_by_thread[i] = old->explained_by_thread[i];
  }
  account->run = old->run;
  account->all_threads = old->all_threads;
  account->explained_code = opf_code_weights_copy(&old->explained_code);
  g_array_append_vals(account->waits, old->waits->data, old->waits->len);
  return add_batch(&tally, recent, error);
}

static gpointer settled_new(void)
{
  return g_memdup2(&(Tally){account_new()}, sizeof(Tally));
}

static void settled_free(gpointer data)
{
  g_autofree Tally *tally = data;

  opf_run_account_unref(tally->account);
  tally_clear(tally);
}

static const OpfRunningQuery accounting = {"account", settled_new, settled_free, add_batch,
                                           add_recent};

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
             : opf_filter_new_like(filter, query, cancellable, error);
}

gboolean opf_run_account_fits(const OpfRunAccount *account, const OpfFilter *filter)
{
  g_autoptr(OpfQuery) query = widen_query(filter);
  return account->filter->profile == filter->profile && account->filter->memo == filter->memo &&
         opf_query_equal(account->filter->query, query);
}

OpfRunAccount *opf_run_account_new(const OpfFilter *filter, GCancellable *cancellable,
                                   GError **error)
{
  const OpfProfile *profile = filter->profile;
  g_autoptr(OpfRunAccount) account = account_new();
  g_auto(Tally) tally = {account};
  const OpfFilter *all = account->filter = widen(filter, cancellable, error);

  if (!all)
    return NULL;
  account->parts =
      filter->parts ? opf_account_parts_ref(filter->parts) : opf_account_parts_new(profile);
  account->is_wall_clock = can_share_wall_clock(all);
  make_room_for_threads(&tally, profile);
  if (!all->has_waits)
    return g_steal_pointer(&account);

  OpfAsking asking = {all, account, .shares_wall_clock = account->is_wall_clock};
  gboolean is_done = all->memo ? opf_running_query_ask(&accounting, asking, cancellable, error)
                               : add_all(&tally, cancellable, error);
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
  opf_code_weights_clear(&account->explained_code);
  g_free(account->explained_by_thread);
  g_free(account->threads);
  g_clear_pointer(&account->parts, opf_account_parts_unref);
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
