#include "query/memory/heap-findings.h"

#include "base/units.h"
#include "model/own-code.h"
#include "query/account/ballot.h"
#include "query/live/live-filter.h"
#include "query/memory/heap-changes.h"
#include "query/memory/heap-history.h"
#include "query/memory/owner-weights.h"
#include "query/memory/owners.h"

#define LEAST_SHARE 0.05
#define N_SUSPECTS 16
/* A leak is worth a word if it is either: this share of the peak, or this large. */
#define LEAST_LEAK_SHARE 0.01
#define LEAST_LEAK_BYTES 65536
/* Less may be what a few threads had in hand when their process ended. */
#define LEAST_BYTES_IN_PROCESS 1000
/* A process's life is cut into parts. An owner kept growing if it rose in enough of them, each time
 * by this share of what it never freed, and did so in one of the last. */
#define N_PARTS 8
#define LEAST_RISES 4
#define N_LAST_PARTS 3
#define LEAST_RISE 0.02
/* An owner that gave back more than this share of what it held was tidied up. */
#define MOST_FREED_SHARE 0.5
/* In a shorter process, the libraries only set themselves up. */
#define SHORTEST_LIFE_FOR_LIBRARY (100.0 * OPF_NS_PER_MS)

gboolean opf_filter_is_of_heap(const OpfFilter *filter)
{
  return filter->n_sources > 0 &&
         (filter->profile->events[filter->sources[0].event].flags & OPF_EVENT_OF_HEAP);
}

static int compare_weights(gconstpointer a, gconstpointer b)
{
  const OpfHeapFinding *first = a, *second = b;
  return (first->weight < second->weight) - (first->weight > second->weight);
}

/* Each run has a peak and an end of its own, and an event holds those of all runs. */
static guint count_runs(const OpfFilter *filter)
{
  const OpfProfile *profile = filter->profile;
  const OpfSource *source = &filter->sources[0];
  g_autoptr(GHashTable) runs = g_hash_table_new(NULL, NULL);

  for (gsize i = source->first; i < source->end; i++)
    if (opf_samples_thread(source->samples, i) != OPF_NONE && opf_filter_passes(filter, source, i))
      g_hash_table_add(
          runs,
          GUINT_TO_POINTER(
              profile->processes[profile->threads[opf_samples_thread(source->samples, i)].process]
                  .run));
  return MAX(g_hash_table_size(runs), 1);
}

/* Whether the event says what was held at one moment. */
static gboolean is_level(const OpfFilter *filter)
{
  return g_str_equal(filter->event, OPF_EVENT_PEAK) || g_str_equal(filter->event, OPF_EVENT_LEAKED);
}

/* OpfHeapFinding, the heaviest first. */
static GArray *rank_owners(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  g_autofree double *weights = opf_owner_weights(filter, cancellable, error);
  if (!weights)
    return NULL;

  GArray *ranked = g_array_new(FALSE, FALSE, sizeof(OpfHeapFinding));
  double n_runs = is_level(filter) ? count_runs(filter) : 1;
  const char *event = filter->profile->events[filter->sources[0].event].name;

  for (OpfLocationId owner = 0; owner < filter->profile->n_locations; owner++) {
    OpfHeapFinding finding = {event, owner, weights[owner + 1] / n_runs,
                              filter->cost.weight / n_runs};
    if (finding.weight > 0)
      g_array_append_val(ranked, finding);
  }
  g_array_sort(ranked, compare_weights);
  return ranked;
}

/* The process in which an owner left the most behind, and how much that was. */
static OpfWinner find_worst_process(const OpfFilter *leaked, const OpfLocationId *owners,
                                    OpfLocationId owner)
{
  const OpfSource *source = &leaked->sources[0];
  g_autoptr(OpfBallot) processes = opf_ballot_new();

  for (gsize i = source->first; i < source->end; i++) {
    OpfSample sample = opf_samples_get(source->samples, i);
    if (sample.thread != OPF_NONE && opf_filter_passes(leaked, source, i) &&
        owners[opf_expanded_of_stack(leaked->stacks, sample.stack)] == owner)
      opf_ballot_add(processes, 0, leaked->profile->threads[sample.thread].process, sample.weight);
  }
  return opf_ballot_winner(processes, 0);
}

static gboolean rose_throughout(const double gains[N_PARTS], double never_freed)
{
  double level = 0, highest = 0;
  guint n_rises = 0, last_rise = 0;
  for (guint part = 0; part < N_PARTS; part++) {
    /* The last part has the end of the process, which takes everything away. */
    level = part + 1 < N_PARTS ? level + gains[part] : never_freed;
    if (level >= highest + LEAST_RISE * never_freed) {
      n_rises++;
      last_rise = part;
      highest = level;
    }
  }
  return n_rises >= LEAST_RISES && last_rise >= N_PARTS - N_LAST_PARTS &&
         never_freed >= (1 - MOST_FREED_SHARE) * highest;
}

/* `owners` is by expanded stack, and `all` has the OpfHeapChange items. */
static gboolean kept_growing(const OpfFilter *leaked, const OpfLocationId *owners,
                             const GArray *all, OpfLocationId owner)
{
  const OpfProfile *profile = leaked->profile;
  const OpfHeapChange *changes = (const OpfHeapChange *)all->data;
  OpfWinner worst = find_worst_process(leaked, owners, owner);
  if (worst.candidate == OPF_NONE || worst.weight < LEAST_BYTES_IN_PROCESS)
    return FALSE;

  const OpfProcess *process = &profile->processes[worst.candidate];
  double end = (double)(process->end
                            ?: process->run == OPF_NONE ? profile->end
                                                        : profile->runs[process->run].end);
  double start = 0, gains[N_PARTS] = {0};
  for (guint i = 0; i < all->len; i++) {
    if (changes[i].process != worst.candidate)
      continue;
    start = start > 0 ? start : (double)changes[i].time;
    double part = N_PARTS * ((double)changes[i].time - start) / MAX(end - start, 1);
    if (changes[i].owner == owner && part < N_PARTS)
      gains[(guint)part] += changes[i].bytes;
  }

  if (!opf_function_is_own(profile, profile->locations[owner].function) &&
      (end - start < SHORTEST_LIFE_FOR_LIBRARY || worst.weight < LEAST_LEAK_BYTES))
    return FALSE;
  return rose_throughout(gains, worst.weight);
}

static double find_peak(const GArray *changes)
{
  g_auto(OpfLevels) levels = {0};

  for (guint i = 0; i < changes->len; i++)
    opf_levels_add(&levels, g_array_index(changes, OpfHeapChange, i).time,
                   g_array_index(changes, OpfHeapChange, i).bytes);
  return opf_levels_peak(&levels).bytes;
}

/* Marks the leaks among `ranked`, and moves them to its front. `leaked` is not live. */
static void find_leaks(const OpfFilter *leaked, GArray *ranked)
{
  /* Of a part of the run, it cannot be said. */
  if (leaked->query->from > 0 || leaked->query->to != OPF_TIME_END || leaked->cover)
    return;

  g_auto(OpfHoldingsReader) reader = {0};
  g_autoptr(GArray) changes =
      opf_holdings_read(&reader, leaked, leaked->profile->n_holdings, NULL, NULL);
  g_autofree OpfLocationId *owners = opf_memory_owners(leaked->stacks);
  OpfHeapFinding *list = (OpfHeapFinding *)ranked->data;
  double peak = find_peak(changes);

  for (guint i = 0, n_leaks = 0; i < MIN(ranked->len, N_SUSPECTS); i++) {
    OpfHeapFinding finding = list[i];
    finding.is_leak = finding.weight >= MIN(LEAST_LEAK_BYTES, LEAST_LEAK_SHARE * peak) &&
                      kept_growing(leaked, owners, changes, finding.owner);
    if (finding.is_leak) {
      memmove(list + n_leaks + 1, list + n_leaks, (i - n_leaks) * sizeof *list);
      list[n_leaks++] = finding;
    }
  }
}

static GArray *rank_event(const OpfFilter *filter, const char *event, GCancellable *cancellable,
                          GError **error)
{
  OpfEventId id = opf_find_event(filter->profile, event);

  if (id == OPF_NONE || filter->profile->samples[id].length == 0)
    return g_array_new(FALSE, FALSE, sizeof(OpfHeapFinding));

  g_autoptr(OpfFilter) asked = opf_filter_new_for_event(filter, event, cancellable, error);
  GArray *ranked = asked ? rank_owners(asked, cancellable, error) : NULL;

  /* To tell a leak takes all holdings, which is too much for each update of a live view. */
  if (ranked && g_str_equal(event, OPF_EVENT_LEAKED) && !asked->memo)
    find_leaks(asked, ranked);
  return ranked;
}

/* The first is named however little it has, as the user has asked for memory. */
static int take(OpfHeapFinding *list, const GArray *ranked)
{
  int length = 0;

  for (guint i = 0; i < MIN(ranked->len, OPF_MAX_HEAP_FINDINGS); i++) {
    const OpfHeapFinding *finding = &g_array_index(ranked, OpfHeapFinding, i);
    if (i == 0 || finding->is_leak || finding->weight >= LEAST_SHARE * finding->whole)
      list[length++] = *finding;
  }
  return length;
}

int opf_heap_findings(const OpfFilter *filter, OpfHeapFinding list[OPF_MAX_HEAP_FINDINGS],
                      GCancellable *cancellable, GError **error)
{
  gboolean is_overview = !filter->query->event;

  if (is_overview ? !opf_profile_has_heap(filter->profile) : !opf_filter_is_of_heap(filter))
    return 0;
  g_autoptr(GArray) ranked =
      rank_event(filter, is_overview ? OPF_EVENT_PEAK : filter->event, cancellable, error);
  /* The peak is known only at the end of a recording. */
  if (ranked && ranked->len == 0 && is_overview) {
    g_array_unref(ranked);
    ranked = rank_event(filter, OPF_EVENT_ALLOCATED, cancellable, error);
  }
  if (!ranked)
    return -1;
  if (!is_overview && !g_str_equal(filter->event, OPF_EVENT_PEAK))
    return take(list, ranked);

  g_autoptr(GArray) leaks = rank_event(filter, OPF_EVENT_LEAKED, cancellable, error);
  if (!leaks)
    return -1;
  const OpfHeapFinding *worst = leaks->len > 0 ? &g_array_index(leaks, OpfHeapFinding, 0) : NULL;
  g_array_set_size(ranked, MIN(ranked->len, is_overview ? 1 : OPF_MAX_HEAP_FINDINGS));
  if (worst && worst->is_leak) {
    /* The leak comes second, in place of its own share of the peak. */
    if (ranked->len > 1 && g_array_index(ranked, OpfHeapFinding, 1).owner == worst->owner)
      g_array_remove_index(ranked, 1);
    g_array_insert_vals(ranked, MIN(ranked->len, 1), worst, 1);
  }
  return take(list, ranked);
}
