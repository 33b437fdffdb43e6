#include "query/account/holders.h"

#include "model/changes.h"
#include "model/own-code.h"
#include "query/account/sites.h"
#include "query/live/running.h"
#include "query/work.h"

/* The holder is looked up at a few moments of each wait, so a long one costs no more. */
#define PROBE_INTERVAL 1e6
#define MAX_PROBES 32

/* Shorter waits are pooled, so their times do not tell what the holder did just then. If it is
 * known to take the lock in certain functions, it is looked for only in those. */
#define SHORT_WAIT 2e6

/* How long the waits at one stack saw their holder at one site. */
typedef struct {
  OpfStackId stack;
  OpfLocationId site;
  gboolean is_pooled;
  double weight;
} Sighting;

typedef struct {
  GArray *list;
  OpfIdMap indexes[2]; /* by stack and site; the second for pooled waits */

  /* What they rest on. */
  GArray *seen_until; /* of double, by holder: a sample that begins later would change nothing */
  guint32 n_stacks;   /* above every stack that a holder was seen in */
} Sightings;

static gpointer sightings_new(void)
{
  Sightings sightings = {g_array_new(FALSE, FALSE, sizeof(Sighting)),
                         .seen_until = g_array_new(FALSE, TRUE, sizeof(double))};
  return g_memdup2(&sightings, sizeof sightings);
}

static void sightings_free(gpointer data)
{
  g_autofree Sightings *sightings = data;

  g_array_unref(sightings->list);
  opf_id_map_clear(&sightings->indexes[FALSE]);
  opf_id_map_clear(&sightings->indexes[TRUE]);
  g_array_unref(sightings->seen_until);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sightings, sightings_free)

static void add_sighting(Sightings *sightings, Sighting sighting)
{
  OpfIdMap *indexes = &sightings->indexes[sighting.is_pooled];
  guint32 index = opf_id_map_get(indexes, opf_id_pair(sighting.stack, sighting.site));

  if (index == OPF_NONE) {
    opf_id_map_set(indexes, opf_id_pair(sighting.stack, sighting.site), sightings->list->len);
    g_array_append_val(sightings->list, sighting);
  } else {
    g_array_index(sightings->list, Sighting, index).weight += sighting.weight;
  }
}

typedef struct {
  const OpfFilter *filter;
  const OpfAccountParts *parts;
  Sightings *sightings;
  /* By source and thread: the indexes of a holder's samples, as gsize. NULL for other threads. */
  GArray **samples[2];
  OpfIdMap sites; /* by stack, plus one */
} Search;

static void search_clear(Search *search)
{
  for (guint s = 0; s < G_N_ELEMENTS(search->samples); s++) {
    for (guint32 i = 0; search->samples[s] && i < search->filter->profile->n_threads; i++)
      g_clear_pointer(&search->samples[s][i], g_array_unref);
    g_free(search->samples[s]);
  }
  opf_id_map_clear(&search->sites);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static const OpfSource *source_of_waits(const OpfFilter *filter)
{
  return &filter->sources[filter->n_sources - 1];
}

static const OpfCause *cause_of(const Search *search, gsize i)
{
  return opf_stack_cause(search->parts,
                         opf_samples_stack(source_of_waits(search->filter)->samples, i));
}

static double start_of(const OpfSource *source, gsize i)
{
  return (double)opf_samples_time(source->samples, i) -
         opf_samples_weight(source->samples, i) * source->scale;
}

/* Filters do not apply here: the holder is seldom among the threads that were chosen. */
static void index_holders(Search *search, const GArray *waits, guint source)
{
  const OpfFilter *filter = search->filter;
  const OpfSamples *samples = filter->sources[source].samples;
  GArray **lists = search->samples[source] = g_new0(GArray *, filter->profile->n_threads);
  double earliest = (double)filter->profile->end;

  for (guint k = 0; k < waits->len; k++) {
    gsize i = g_array_index(waits, gsize, k);
    OpfThreadId holder = cause_of(search, i)->thread;

    earliest = MIN(earliest, start_of(source_of_waits(filter), i));
    if (!lists[holder])
      lists[holder] = g_array_new(FALSE, FALSE, sizeof(gsize));
  }
  for (gsize i = opf_samples_count_before(samples, (guint64)MAX(earliest - PROBE_INTERVAL, 0));
       i < samples->length; i++)
    if (opf_samples_thread(samples, i) != OPF_NONE && lists[opf_samples_thread(samples, i)])
      g_array_append_val(lists[opf_samples_thread(samples, i)], i);
}

/* The stack of the thread's sample that began nearest before `time`, or else soonest after. */
static OpfStackId stack_at(const Search *search, OpfThreadId thread, double time)
{
  const OpfFilter *filter = search->filter;
  OpfStackId stack = OPF_NONE;
  double best_start = G_MAXDOUBLE, best_end = G_MAXDOUBLE;

  for (guint s = 0; s < filter->n_sources; s++) {
    const OpfSource *source = &filter->sources[s];
    const GArray *list = search->samples[s][thread];
    guint low = 0, high = list->len;

    while (low < high) {
      guint middle = low + (high - low) / 2;
      if ((double)opf_samples_time(source->samples, g_array_index(list, gsize, middle)) < time)
        low = middle + 1;
      else
        high = middle;
    }
    if (low == list->len)
      continue;
    gsize i = g_array_index(list, gsize, low);
    if (start_of(source, i) < best_start) {
      best_start = start_of(source, i);
      best_end = (double)opf_samples_time(source->samples, i);
      stack = opf_samples_stack(source->samples, i);
    }
  }

  double *seen_until = &g_array_index(search->sightings->seen_until, double, thread);
  *seen_until = MAX(*seen_until, best_end);
  search->sightings->n_stacks = MAX(search->sightings->n_stacks, (guint32)(stack + 1));
  return stack;
}

static OpfLocationId site_of(Search *search, OpfStackId stack)
{
  guint32 known = opf_id_map_get(&search->sites, stack);

  if (known == OPF_NONE) {
    known = opf_stack_site(search->filter->profile, stack) + 1;
    opf_id_map_set(&search->sites, stack, known);
  }
  return known - 1;
}

static void probe_wait(Search *search, gsize i)
{
  const OpfSource *source = source_of_waits(search->filter);
  const OpfCause *cause = cause_of(search, i);
  double length = opf_filter_weight(search->filter, source, i);
  double end = (double)opf_filter_wait_end(search->filter, source->samples, i);
  gboolean is_pooled = length < SHORT_WAIT * MAX(opf_samples_count(source->samples, i), 1);
  guint n_probes = (guint)CLAMP(length / PROBE_INTERVAL, 1, MAX_PROBES);

  for (guint probe = 0; probe < n_probes; probe++) {
    OpfStackId stack = stack_at(search, cause->thread, end - length * (probe + 0.5) / n_probes);
    const OpfCause *own_wait = opf_stack_cause(search->parts, stack);
    OpfLocationId site = site_of(search, stack);

    /* While it waits for the same lock, it does not hold it. */
    if (site == OPF_NONE || (own_wait && cause->address && own_wait->address == cause->address) ||
        (opf_cause_is_gil(cause) && opf_cause_is_gil(own_wait)))
      continue;
    add_sighting(search->sightings, (Sighting){opf_samples_stack(source->samples, i), site,
                                               is_pooled, length / n_probes});
  }
}

/* `waits` are the indexes, as gsize, of samples whose cause has a holder. */
static gboolean probe_waits(Search *search, const GArray *waits, GCancellable *cancellable,
                            GError **error)
{
  g_array_set_size(search->sightings->seen_until, search->filter->profile->n_threads);
  for (guint s = 0; s < search->filter->n_sources; s++)
    index_holders(search, waits, s);
  for (guint k = 0; k < waits->len; k++) {
    if (opf_should_stop(k, cancellable, error))
      return FALSE;
    probe_wait(search, g_array_index(waits, gsize, k));
  }
  return TRUE;
}

/* Only the waits for each row's own holder are worth a look. */
static Sightings *probe_rows(const OpfWaits *waits, const OpfIdMap *rows_by_stack,
                             GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = waits->account->filter;
  const OpfSource *source = source_of_waits(filter);
  g_autoptr(Sightings) sightings = sightings_new();
  g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(gsize));
  g_auto(Search) search = {filter, waits->account->parts, sightings};

  for (gsize i = source->first; i < source->end; i++) {
    guint32 row = opf_id_map_get(rows_by_stack, opf_samples_stack(source->samples, i));
    if (row != OPF_NONE && opf_filter_passes(filter, source, i) &&
        cause_of(&search, i)->thread == waits->rows[row].holder)
      g_array_append_val(chosen, i);
  }
  return probe_waits(&search, chosen, cancellable, error) ? g_steal_pointer(&sightings) : NULL;
}

/* Who holds a lock longest may yet change, so this looks at all that hold one. */
static gboolean probe_batch(gpointer sightings, const OpfBatch *batch, GError **error)
{
  g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(gsize));
  g_auto(Search) search = {batch->filter, batch->filter->parts, sightings};

  for (const OpfBlamedSample *sample = batch->samples; sample < batch->samples + batch->length;
       sample++) {
    const OpfCause *cause = sample->source->waits ? cause_of(&search, sample->index) : NULL;
    if (cause && cause->thread != OPF_NONE)
      g_array_append_val(chosen, sample->index);
  }
  return probe_waits(&search, chosen, NULL, error);
}

static gboolean probe_recent(gpointer data, const OpfBatch *recent, GError **error)
{
  const Sightings *settled = data;
  Sightings *sightings = recent->data;

  g_array_append_vals(sightings->list, settled->list->data, settled->list->len);
  return probe_batch(sightings, recent, error);
}

typedef struct {
  const GArray *seen_until;
  const OpfSource *source;
  gboolean holds;
} Check;

static void check_added(gsize i, gpointer data)
{
  Check *check = data;
  OpfThreadId thread = opf_samples_thread(check->source->samples, i);
  double until =
      thread < check->seen_until->len ? g_array_index(check->seen_until, double, thread) : 0;

  if (until > 0 && start_of(check->source, i) <= until)
    check->holds = FALSE;
}

static gboolean sightings_hold(gconstpointer data, const OpfAccountParts *earlier,
                               const OpfFilter *filter)
{
  const Sightings *sightings = data;
  Check check = {sightings->seen_until, filter->sources,
                 opf_first_changed_stack(earlier, filter->profile) >= sightings->n_stacks};

  for (; check.source < filter->sources + filter->n_sources; check.source++)
    opf_visit_added_samples(&earlier->profile->samples[check.source->event], check.source->samples,
                            check_added, &check);
  return check.holds;
}

static Sightings *probe_live(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  static const OpfRunningQuery probing = {"holders",   sightings_new, sightings_free,
                                          probe_batch, probe_recent,  .still_hold = sightings_hold};
  g_autoptr(Sightings) sightings = sightings_new();

  return opf_running_query_ask(&probing, (OpfAsking){filter, sightings}, cancellable, error)
             ? g_steal_pointer(&sightings)
             : NULL;
}

gboolean opf_find_holder_sites(OpfWaits *waits, const OpfIdMap *rows_by_stack,
                               const OpfWaiters *waiters, GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = waits->account->filter;

  if (rows_by_stack->length == 0)
    return TRUE;

  g_autoptr(Sightings) sightings = filter->memo
                                       ? probe_live(filter, cancellable, error)
                                       : probe_rows(waits, rows_by_stack, cancellable, error);
  if (!sightings)
    return FALSE;

  g_autoptr(OpfBallot) functions = opf_ballot_new();
  g_autoptr(OpfBallot) lines = opf_ballot_new();
  for (guint i = 0; i < sightings->list->len; i++) {
    const Sighting *sighting = &g_array_index(sightings->list, Sighting, i);
    guint32 row = opf_id_map_get(rows_by_stack, sighting->stack);
    OpfThreadId holder = opf_stack_cause(waits->account->parts, sighting->stack)->thread;
    OpfFunctionId function = filter->profile->locations[sighting->site].function;

    if (row == OPF_NONE || holder != waits->rows[row].holder ||
        (sighting->is_pooled && opf_ballot_has(waiters->threads, row, holder) &&
         !opf_ballot_has(waiters->functions, row, function)))
      continue;
    opf_ballot_add(functions, row, function, sighting->weight);
    opf_ballot_add(lines, function, sighting->site, sighting->weight);
  }
  for (guint32 row = 0; row < waits->n_rows; row++) {
    OpfFunctionId function = opf_ballot_winner(functions, row).candidate;
    waits->rows[row].holder_site = opf_ballot_winner(lines, function).candidate;
  }
  return TRUE;
}
