#include "query/account/holders.h"

#include "model/own-code.h"
#include "query/account/sites.h"
#include "query/work.h"

/* The holder is looked up at a few moments of each wait, so a long one costs no more. */
#define PROBE_INTERVAL 1e6
#define MAX_PROBES 32

/* Shorter waits are pooled, so their times do not tell what the holder did just then. If it is
 * known to take the lock in certain functions, it is looked for only in those. */
#define SHORT_WAIT 2e6

typedef struct {
  const OpfRunAccount *account;
  /* By source and thread: the indexes of a holder's samples, as gsize. NULL for other threads. */
  GArray **samples[2];
  OpfIdMap sites; /* by stack, plus one */
  OpfBallot *functions, *lines;
} Search;

static void search_clear(Search *search)
{
  for (guint s = 0; s < G_N_ELEMENTS(search->samples); s++) {
    for (guint32 i = 0; search->samples[s] && i < search->account->filter->profile->n_threads; i++)
      g_clear_pointer(&search->samples[s][i], g_array_unref);
    g_free(search->samples[s]);
  }
  opf_id_map_clear(&search->sites);
  opf_ballot_free(search->functions);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

/* Filters do not apply here: the holder is seldom among the threads that were chosen. */
static void index_holders(Search *search, const OpfWaits *waits, guint source)
{
  const OpfFilter *filter = search->account->filter;
  const OpfSamples *samples = filter->sources[source].samples;
  GArray **lists = search->samples[source] = g_new0(GArray *, filter->profile->n_threads);

  for (guint32 row = 0; row < waits->n_rows; row++) {
    OpfThreadId holder = waits->rows[row].holder;
    if (holder != OPF_NONE && !lists[holder])
      lists[holder] = g_array_new(FALSE, FALSE, sizeof(gsize));
  }
  for (gsize i = 0; i < samples->length; i++)
    if (opf_samples_thread(samples, i) != OPF_NONE && lists[opf_samples_thread(samples, i)])
      g_array_append_val(lists[opf_samples_thread(samples, i)], i);
}

/* The stack of the thread's sample that began nearest before `time`, or else soonest after. */
static OpfStackId stack_at(const Search *search, OpfThreadId thread, double time)
{
  const OpfFilter *filter = search->account->filter;
  OpfStackId stack = OPF_NONE;
  double best_start = G_MAXDOUBLE;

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
    double start = (double)opf_samples_time(source->samples, i) -
                   opf_samples_weight(source->samples, i) * source->scale;
    if (start < best_start) {
      best_start = start;
      stack = opf_samples_stack(source->samples, i);
    }
  }
  return stack;
}

static OpfLocationId site_of(Search *search, OpfStackId stack)
{
  guint32 known = opf_id_map_get(&search->sites, stack);

  if (known == OPF_NONE) {
    known = opf_stack_site(search->account->filter->profile, stack) + 1;
    opf_id_map_set(&search->sites, stack, known);
  }
  return known - 1;
}

static void probe_wait(Search *search, const OpfSource *source, gsize i, guint32 row,
                       const OpfCause *cause, const OpfWaiters *waiters)
{
  const OpfRunAccount *account = search->account;
  const OpfProfile *profile = account->filter->profile;
  double length = opf_filter_weight(account->filter, source, i);
  double end = (double)opf_filter_wait_end(account->filter, source->samples, i);
  gboolean is_pooled = length < SHORT_WAIT * MAX(opf_samples_count(source->samples, i), 1);
  guint n_probes = (guint)CLAMP(length / PROBE_INTERVAL, 1, MAX_PROBES);

  for (guint probe = 0; probe < n_probes; probe++) {
    OpfStackId stack = stack_at(search, cause->thread, end - length * (probe + 0.5) / n_probes);
    const OpfCause *own_wait = opf_stack_cause(account->parts, stack);
    OpfLocationId site = site_of(search, stack);

    /* While it waits for the same lock, it does not hold it. */
    if (site == OPF_NONE || (own_wait && cause->address && own_wait->address == cause->address) ||
        (opf_cause_is_gil(cause) && opf_cause_is_gil(own_wait)))
      continue;
    OpfFunctionId function = profile->locations[site].function;
    double weight = length / n_probes;
    if (is_pooled && opf_ballot_has(waiters->threads, row, cause->thread) &&
        !opf_ballot_has(waiters->functions, row, function))
      continue;
    opf_ballot_add(search->functions, row, function, weight);
    opf_ballot_add(search->lines, function, site, weight);
  }
}

gboolean opf_find_holder_sites(OpfWaits *waits, const OpfIdMap *rows_by_stack,
                               const OpfWaiters *waiters, GCancellable *cancellable, GError **error)
{
  const OpfRunAccount *account = waits->account;
  const OpfFilter *filter = account->filter;

  if (rows_by_stack->length == 0)
    return TRUE;

  g_autoptr(OpfBallot) lines = opf_ballot_new();
  g_auto(Search) search = {account, .functions = opf_ballot_new(), .lines = lines};
  const OpfSource *source = &filter->sources[filter->n_sources - 1];
  for (guint s = 0; s < filter->n_sources; s++)
    index_holders(&search, waits, s);
  for (gsize i = source->first; i < source->end; i++) {
    if (opf_should_stop(i, cancellable, error))
      return FALSE;
    guint32 row = opf_id_map_get(rows_by_stack, opf_samples_stack(source->samples, i));
    if (row == OPF_NONE || !opf_filter_passes(filter, source, i))
      continue;
    const OpfCause *cause = opf_stack_cause(account->parts, opf_samples_stack(source->samples, i));
    if (cause->thread == waits->rows[row].holder)
      probe_wait(&search, source, i, row, cause, waiters);
  }
  for (guint32 row = 0; row < waits->n_rows; row++) {
    OpfFunctionId function = opf_ballot_winner(search.functions, row).candidate;
    waits->rows[row].holder_site = opf_ballot_winner(lines, function).candidate;
  }
  return TRUE;
}
