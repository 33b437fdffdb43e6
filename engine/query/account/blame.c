#include "query/account/blame.h"

#include <math.h>

#include "model/own-code.h"
#include "query/work.h"

/* The run is cut into slices of equal length. All that happens in one counts as simultaneous. */
#define SHORTEST_SLICE 4e6
#define MAX_SLICES 16384
/* A thread that lives for less than this leaves gaps in its slices, as its time is pooled. */
#define BRIEF_LIFE (4 * SHORTEST_SLICE)

/* Short waits are pooled, and time without a sample is added late. Such a sample belongs in the
 * gaps between its thread's earlier ones, up to this far back. */
#define LONGEST_REACH 2e9
#define MAX_GAPS 4096
/* Room after the end, for samples that found no gap. */
#define OVERHANG 1e8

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
  CLAIM_LEAD_PIPE,    /* its writer may be a recorded process that idles */
  CLAIM_BRIEF_SLEEP,  /* of a brief helper */
  CLAIM_BRIEF_JOIN,   /* the gaps that such a thread leaves are not a timer's doing */
  CLAIM_HELPER_SLEEP, /* beside an idle event loop, this is a timer */
  CLAIM_LEAD_RESULT,  /* a condition that nobody is seen to work on */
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
    [OPF_CAUSE_PIPE] = {CLAIM_HELPER_IDLE, CLAIM_LEAD_PIPE},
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

/* Places are nanoseconds from the sweep's origin. */
typedef struct {
  double start, end;
} Stretch;

/* How far a thread's time is laid out. */
typedef struct {
  double reached;
  GArray *gaps; /* of Stretch, the latest last; NULL until there is one */
} Progress;

typedef struct {
  const OpfFilter *filter;
  const OpfAccountParts *parts;
  guint64 origin;
  double slice_length, length;
  Slice *slices;
  gsize n_slices;
  OpfBlameFunc visit; /* NULL while the demand is added up */
  gpointer data;
} Sweep;

static double since_origin(const Sweep *sweep, guint64 time)
{
  return time > sweep->origin ? (double)(time - sweep->origin) : 0;
}

static gboolean is_brief(const Sweep *sweep, OpfThreadId id)
{
  const OpfThread *thread = id == OPF_NONE ? NULL : &sweep->filter->profile->threads[id];
  return thread && thread->end && (double)(thread->end - thread->start) < BRIEF_LIFE;
}

static Claim claim_of(const Sweep *sweep, const OpfSource *source, gsize i)
{
  if (!source->waits)
    return CLAIM_RUNNING;
  OpfCauseKind kind = opf_wait_cause_kind(sweep->parts, source->samples, i);
  OpfStackId stack = opf_samples_stack(source->samples, i);
  OpfThreadId thread = opf_samples_thread(source->samples, i);
  Claim claim = claims[kind][opf_thread_leads(sweep->parts, thread)];

  /* All Python code holds the GIL, so holding it says nothing about the code that runs. */
  if (kind == OPF_CAUSE_LOCK && opf_cause_is_gil(opf_stack_cause(sweep->parts, stack)))
    return CLAIM_BLOCKED;
  if (claim == CLAIM_HELPER_SLEEP && is_brief(sweep, thread))
    return CLAIM_BRIEF_SLEEP;
  const OpfCause *join = claim == CLAIM_JOIN ? opf_stack_cause(sweep->parts, stack) : NULL;
  return join && is_brief(sweep, join->thread) ? CLAIM_BRIEF_JOIN : claim;
}

static void add_edge(Sweep *sweep, Claim claim, double place, double sign)
{
  gsize slice = (gsize)place;
  sweep->slices[slice].demand[claim] += sign * ((double)slice + 1 - place);
  sweep->slices[slice + 1].entered[claim] += sign;
}

static double granted_before(const Sweep *sweep, Claim claim, double place)
{
  gsize index = (gsize)place;
  const Slice *slice = &sweep->slices[index];
  return slice->before[claim] + slice->granted[claim] * (place - (double)index);
}

/* Makes a claim on a stretch, or in the second pass returns what it was granted. N_CLAIMS stands
 * for a sample that the filter leaves out. */
static double take(Sweep *sweep, Claim claim, Stretch stretch)
{
  double start = stretch.start / sweep->slice_length, end = stretch.end / sweep->slice_length;

  if (claim == N_CLAIMS)
    return 0;
  if (sweep->visit)
    return sweep->slice_length *
           (granted_before(sweep, claim, end) - granted_before(sweep, claim, start));
  add_edge(sweep, claim, start, 1);
  add_edge(sweep, claim, end, -1);
  return 0;
}

static void add_gap(Progress *progress, Stretch gap)
{
  if (!progress->gaps)
    progress->gaps = g_array_new(FALSE, FALSE, sizeof(Stretch));
  if (progress->gaps->len == MAX_GAPS)
    g_array_remove_range(progress->gaps, 0, MAX_GAPS / 2);
  g_array_append_val(progress->gaps, gap);
}

/* A thread does one thing at a time. So a sample takes the time up to its own that is still free,
 * the latest first, and after that the time that follows. Returns the sum of what take() did. */
static double lay_out(Sweep *sweep, Progress *progress, Claim claim, double end, double length)
{
  double granted = 0;

  if (end > progress->reached) {
    Stretch own = {MAX(end - length, progress->reached), end};
    if (own.start > progress->reached)
      add_gap(progress, (Stretch){progress->reached, own.start});
    granted += take(sweep, claim, own);
    length -= own.end - own.start;
    progress->reached = end;
  }
  while (length > 0 && progress->gaps && progress->gaps->len > 0) {
    Stretch *gap = &g_array_index(progress->gaps, Stretch, progress->gaps->len - 1);
    Stretch filled = {MAX(gap->end - length, gap->start), gap->end};
    if (gap->end < end - LONGEST_REACH)
      break;
    granted += take(sweep, claim, filled);
    gap->end = filled.start;
    if (gap->end > gap->start)
      return granted;
    length -= filled.end - filled.start;
    g_array_set_size(progress->gaps, progress->gaps->len - 1);
  }
  if (length > 0) {
    progress->reached = MIN(progress->reached + length, sweep->length);
    granted += take(sweep, claim, (Stretch){MAX(progress->reached - length, 0), progress->reached});
  }
  return granted;
}

static void add_sample(Sweep *sweep, Progress *threads, const OpfSource *source, gsize i)
{
  const OpfFilter *filter = sweep->filter;
  OpfBlamedSample sample = {source, i, opf_filter_weight(filter, source, i)};
  Progress *progress = &threads[(guint32)(opf_samples_thread(source->samples, i) + 1)];
  guint64 time = source->waits ? opf_filter_wait_end(filter, source->samples, i)
                               : MIN(opf_samples_time(source->samples, i), filter->to);
  double end = MIN(since_origin(sweep, time), sweep->length);

  if (i + OPF_PREFETCH_DISTANCE < source->end)
    __builtin_prefetch(&filter->stacks->by_stack[(
        guint32)(opf_samples_stack(source->samples, i + OPF_PREFETCH_DISTANCE) + 1)]);
  if (!(sample.weight > 0))
    return;
  Claim claim = opf_filter_passes(filter, source, i) ? claim_of(sweep, source, i) : N_CLAIMS;
  sample.explained = lay_out(sweep, progress, claim, end, sample.weight);
  if (sweep->visit && claim != N_CLAIMS)
    sweep->visit(&sample, sweep->data);
}

/* Goes through the samples of both sources in the order of their times. */
static gboolean walk(Sweep *sweep, GCancellable *cancellable, GError **error)
{
  const OpfProfile *profile = sweep->filter->profile;
  const OpfSource *sources = sweep->filter->sources;
  g_autofree Progress *threads = g_new0(Progress, (gsize)profile->n_threads + 1);
  gsize next[2] = {sources[0].first, sources[1].first};
  gboolean is_stopped = FALSE;

  for (OpfThreadId thread = 0; thread < profile->n_threads; thread++)
    threads[thread + 1].reached =
        MIN(since_origin(sweep, profile->threads[thread].start), sweep->length);
  for (gsize round = 0; !is_stopped && (next[0] < sources[0].end || next[1] < sources[1].end);
       round++) {
    guint side = next[0] == sources[0].end ||
                 (next[1] < sources[1].end && opf_samples_time(sources[1].samples, next[1]) <
                                                  opf_samples_time(sources[0].samples, next[0]));
    add_sample(sweep, threads, &sources[side], next[side]++);
    is_stopped = opf_should_stop(round, cancellable, error);
  }
  for (gsize i = 0; i <= profile->n_threads; i++)
    g_clear_pointer(&threads[i].gaps, g_array_unref);
  return !is_stopped;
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
  Sweep sweep = {filter, parts, MAX(filter->from, profile->start)};

  sweep.length = since_origin(&sweep, MIN(filter->to, profile->end)) + OVERHANG;
  sweep.slice_length = MAX(sweep.length / MAX_SLICES, SHORTEST_SLICE);
  sweep.n_slices = (gsize)(sweep.length / sweep.slice_length) + 3;

  g_autofree Slice *slices = g_new0(Slice, sweep.n_slices);
  sweep.slices = slices;
  if (!walk(&sweep, cancellable, error))
    return FALSE;
  grant(&sweep);
  sweep.visit = visit;
  sweep.data = data;
  return walk(&sweep, cancellable, error);
}
