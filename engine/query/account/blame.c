#include "query/account/blame.h"

#include <math.h>

#include "query/work.h"

/* The run is cut into slices of equal length. All that happens in one counts as simultaneous. */
#define SHORTEST_SLICE 4e6
#define MAX_SLICES 16384

/* Short waits are pooled, so a sample's time may be off by up to this. */
#define TIME_SLACK 1e8

/* Claims on a slice. The first four are met together. Each later one gets what those before left.
 * See OpfAccountParts for the threads that lead; the others are helpers. */
typedef enum {
  CLAIM_RUNNING,
  CLAIM_PREEMPTED,
  CLAIM_LEAD_LOCK,
  CLAIM_BLOCKED,
  CLAIM_LEAD_SLEEP,
  CLAIM_LEAD_SOCKET, /* its peer may be a recorded process that sleeps */
  CLAIM_HELPER_IO,
  CLAIM_LEAD_IDLE,
  CLAIM_HELPER_SLEEP, /* beside an idle event loop, this is a timer */
  CLAIM_LEAD_RESULT,  /* a pipe or a condition, with nobody seen to work on it */
  CLAIM_HELPER_IDLE,
  CLAIM_JOIN,
  N_CLAIMS,
} Claim;

/* For a helper, and for a thread that leads. */
static const guint8 claims[OPF_N_CAUSE_KINDS][2] = {
    [OPF_CAUSE_UNSEEN] = {CLAIM_HELPER_SLEEP, CLAIM_LEAD_SLEEP},
    [OPF_CAUSE_OTHER] = {CLAIM_HELPER_SLEEP, CLAIM_LEAD_SLEEP},
    [OPF_CAUSE_PREEMPTED] = {CLAIM_PREEMPTED, CLAIM_PREEMPTED},
    [OPF_CAUSE_LOCK] = {CLAIM_BLOCKED, CLAIM_LEAD_LOCK},
    [OPF_CAUSE_CONDITION] = {CLAIM_HELPER_IDLE, CLAIM_LEAD_RESULT},
    [OPF_CAUSE_THREAD] = {CLAIM_JOIN, CLAIM_JOIN},
    [OPF_CAUSE_CHILD] = {CLAIM_JOIN, CLAIM_JOIN},
    [OPF_CAUSE_FILE] = {CLAIM_HELPER_IO, CLAIM_BLOCKED},
    [OPF_CAUSE_PIPE] = {CLAIM_HELPER_IDLE, CLAIM_LEAD_RESULT},
    [OPF_CAUSE_SOCKET] = {CLAIM_HELPER_IO, CLAIM_LEAD_SOCKET},
    [OPF_CAUSE_TERMINAL] = {CLAIM_HELPER_IDLE, CLAIM_LEAD_IDLE},
    [OPF_CAUSE_SLEEP] = {CLAIM_HELPER_SLEEP, CLAIM_LEAD_SLEEP},
    [OPF_CAUSE_EVENTS] = {CLAIM_HELPER_IDLE, CLAIM_LEAD_IDLE},
    [OPF_CAUSE_MEMORY] = {CLAIM_HELPER_IO, CLAIM_BLOCKED},
};

/* All in slices, by claim. */
typedef struct {
  double demand[N_CLAIMS];  /* thread time, at first without the samples that span the slice */
  double entered[N_CLAIMS]; /* how many more span it than span the one before */
  double granted[N_CLAIMS]; /* the share of the demand that is met */
  double before[N_CLAIMS];  /* the sum of `granted` in earlier slices */
} Slice;

typedef struct {
  const OpfFilter *filter;
  const OpfAccountParts *parts;
  guint64 origin;
  double slice_length, length;
  double slack;
  Slice *slices;
  gsize n_slices;
  OpfBlameFunc visit;
  gpointer data;
} Sweep;

/* A sample's place, in slices from the origin. */
typedef struct {
  double start, end;
  Claim claim;
} Stretch;

static double since_origin(const Sweep *sweep, guint64 time)
{
  return time > sweep->origin ? (double)(time - sweep->origin) : 0;
}

static Claim claim_of(const Sweep *sweep, const OpfSource *source, gsize i)
{
  if (!source->waits)
    return CLAIM_RUNNING;
  return claims[opf_wait_cause_kind(sweep->parts, source->samples, i)]
               [opf_thread_leads(sweep->parts, source->samples->thread[i])];
}

/* A thread does one thing at a time, so its samples are laid end to end. `reached` is where its
 * previous one ended. */
static Stretch lay_out(const Sweep *sweep, const OpfBlamedSample *sample, double *reached)
{
  guint64 time = MIN(sample->source->samples->time[sample->index], sweep->filter->to);
  double length = MIN(sample->weight, sweep->length);
  double start = since_origin(sweep, time) - length;

  if (start < *reached + sweep->slack)
    start = *reached;
  start = MIN(start, sweep->length - length);
  *reached = start + length;
  return (Stretch){start / sweep->slice_length, *reached / sweep->slice_length,
                   claim_of(sweep, sample->source, sample->index)};
}

static void add_edge(Sweep *sweep, Claim claim, double place, double sign)
{
  gsize slice = (gsize)place;
  sweep->slices[slice].demand[claim] += sign * ((double)slice + 1 - place);
  sweep->slices[slice + 1].entered[claim] += sign;
}

static void add_demand(Sweep *sweep, OpfBlamedSample *sample, Stretch stretch)
{
  add_edge(sweep, stretch.claim, stretch.start, 1);
  add_edge(sweep, stretch.claim, stretch.end, -1);
}

static double granted_before(const Sweep *sweep, Claim claim, double place)
{
  const Slice *slice = &sweep->slices[(gsize)place];
  return slice->before[claim] + slice->granted[claim] * (place - floor(place));
}

static void hand_out(Sweep *sweep, OpfBlamedSample *sample, Stretch stretch)
{
  sample->explained = sweep->slice_length * (granted_before(sweep, stretch.claim, stretch.end) -
                                             granted_before(sweep, stretch.claim, stretch.start));
  sweep->visit(sample, sweep->data);
}

/* Goes through the samples of both sources in the order of their times. */
static gboolean walk(Sweep *sweep, void (*take)(Sweep *, OpfBlamedSample *, Stretch),
                     GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = sweep->filter;
  const OpfProfile *profile = filter->profile;
  const OpfSource *sources = filter->sources;
  g_autofree double *reached = g_new0(double, (gsize)profile->n_threads + 1);
  gsize next[2] = {sources[0].first, sources[1].first};

  for (OpfThreadId thread = 0; thread < profile->n_threads; thread++)
    reached[thread + 1] = since_origin(sweep, profile->threads[thread].start);
  for (gsize round = 0; next[0] < sources[0].end || next[1] < sources[1].end; round++) {
    if (opf_should_stop(round, cancellable, error))
      return FALSE;
    guint side = next[0] == sources[0].end ||
                 (next[1] < sources[1].end &&
                  sources[1].samples->time[next[1]] < sources[0].samples->time[next[0]]);
    OpfBlamedSample sample = {&sources[side], next[side]++};

    sample.weight = opf_filter_weight(filter, sample.source, sample.index);
    if (!(sample.weight > 0))
      continue;
    OpfThreadId thread = sample.source->samples->thread[sample.index];
    Stretch stretch = lay_out(sweep, &sample, &reached[(guint32)(thread + 1)]);
    if (opf_filter_passes(filter, sample.source, sample.index))
      take(sweep, &sample, stretch);
  }
  return TRUE;
}

/* Sets how much of the slice each claim gets. */
static void divide(const double *demand, double n_cpus, double *shares)
{
  double sum = 0, left = 1;

  for (Claim claim = 0; claim <= CLAIM_BLOCKED; claim++)
    shares[claim] = demand[claim];
  /* While the program itself fills the CPUs, its work is the cause, and not the queue for them. */
  shares[CLAIM_PREEMPTED] = CLAMP(n_cpus - demand[CLAIM_RUNNING], 0, demand[CLAIM_PREEMPTED]);
  /* The lock's holder runs, but the lock is why that takes the program's time. */
  double holding = MIN(MIN(demand[CLAIM_LEAD_LOCK], 1), demand[CLAIM_RUNNING]);
  shares[CLAIM_RUNNING] -= holding;
  shares[CLAIM_LEAD_LOCK] += holding;

  for (Claim claim = 0; claim <= CLAIM_BLOCKED; claim++)
    sum += shares[claim];
  for (Claim claim = 0; claim < N_CLAIMS; claim++) {
    shares[claim] = claim <= CLAIM_BLOCKED ? shares[claim] / MAX(sum, 1) : MIN(demand[claim], left);
    left = MAX(left - shares[claim], 0);
  }
}

static double count_cpus(const OpfProfile *profile)
{
  guint32 n_cpus = profile->n_cpus;

  for (OpfRunId run = 0; run < profile->n_runs; run++)
    n_cpus = MAX(n_cpus, profile->runs[run].n_cpus);
  return n_cpus > 0 ? (double)n_cpus : INFINITY;
}

static void grant(Sweep *sweep)
{
  double n_cpus = count_cpus(sweep->filter->profile);
  double spanning[N_CLAIMS] = {0}, before[N_CLAIMS] = {0}, shares[N_CLAIMS];

  for (gsize i = 0; i < sweep->n_slices; i++) {
    Slice *slice = &sweep->slices[i];
    for (Claim claim = 0; claim < N_CLAIMS; claim++) {
      spanning[claim] += slice->entered[claim];
      slice->demand[claim] = MAX(slice->demand[claim] + spanning[claim], 0);
    }
    divide(slice->demand, n_cpus, shares);
    for (Claim claim = 0; claim < N_CLAIMS; claim++) {
      slice->granted[claim] = shares[claim] > 0 ? shares[claim] / slice->demand[claim] : 0;
      slice->before[claim] = before[claim];
      before[claim] += slice->granted[claim];
    }
  }
}

gboolean opf_blame_samples(const OpfFilter *filter, const OpfAccountParts *parts,
                           OpfBlameFunc visit, gpointer data, GCancellable *cancellable,
                           GError **error)
{
  const OpfProfile *profile = filter->profile;
  Sweep sweep = {filter, parts, MAX(filter->from, profile->start), .visit = visit, .data = data};

  /* Only where a thread's samples add up to its life is a gap between them an error to close. */
  if (profile->events[filter->sources[0].event].flags & OPF_EVENT_ACCOUNTED)
    sweep.slack = TIME_SLACK;
  sweep.length = since_origin(&sweep, MIN(filter->to, profile->end)) + TIME_SLACK;
  sweep.slice_length = MAX(sweep.length / MAX_SLICES, SHORTEST_SLICE);
  sweep.n_slices = (gsize)(sweep.length / sweep.slice_length) + 3;

  g_autofree Slice *slices = sweep.slices = g_new0(Slice, sweep.n_slices);
  if (!walk(&sweep, add_demand, cancellable, error))
    return FALSE;
  grant(&sweep);
  return walk(&sweep, hand_out, cancellable, error);
}
