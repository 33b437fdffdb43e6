#include "query/account/blame.h"

#include <math.h>

#include "model/own-code.h"
#include "query/work.h"

/* The run is cut into slices of equal length. All that happens in one counts as simultaneous.
 * The length only ever doubles, so a run that grows keeps its slices for long. */
#define SHORTEST_SLICE 4e6
#define MAX_SLICES 32768
/* A thread that lives for less than this leaves gaps in its slices, as its time is pooled. */
#define BRIEF_LIFE (4 * SHORTEST_SLICE)

/* Short waits are pooled, and time without a sample is added late. Such a sample belongs in the
 * gaps between its thread's earlier ones, up to this far back. */
#define LONGEST_REACH 2e9
#define MAX_GAPS 4096
/* Room after the end, for samples that found no gap. */
#define OVERHANG 1e8
/* New samples seldom reach further back: the recorder writes a long wait piece by piece. */
#define RECENT_TIME (2 * LONGEST_REACH)
/* A smaller change of a claim's share of a slice is an error of rounding. */
#define LEAST_CHANGE 1e-9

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
  double demand[N_CLAIMS];   /* thread time, without the samples that span the slice */
  double entered[N_CLAIMS];  /* how many more span it than span the one before */
  double spanning[N_CLAIMS]; /* how many span it */
  double granted[N_CLAIMS];  /* the share of the demand that is met */
  double before[N_CLAIMS];   /* the sum of `granted` in earlier slices */
} Slice;

/* Places are nanoseconds from the sweep's origin. */
typedef struct {
  double start, end;
} Stretch;

/* How far a thread's time is laid out. */
typedef struct {
  double reached;
  GArray *gaps; /* of Stretch, the latest last; NULL until there is one */
  gboolean is_begun;
  gboolean borrows_gaps; /* from the Progress that this is a copy of */
} Progress;

/* A slice's number, and what it was before a recent sample was added. */
typedef struct {
  gsize slice;
  Claim claim;
  double demand, next_entered;
} Undo;

typedef struct {
  const OpfFilter *filter;
  const OpfAccountParts *parts;
  guint64 origin;
  double slice_length, length;
  Slice *slices;
  gsize n_slices;
  OpfBlameFunc visit; /* NULL while the demand is added up */
  gpointer data;

  gsize first_changed; /* the first slice whose demand has changed since it was granted */
  double furthest;     /* that any thread has reached */
  GArray *undos;       /* of Undo, or NULL */
} Sweep;

static double since_origin(const Sweep *sweep, guint64 time)
{
  return time > sweep->origin ? (double)(time - sweep->origin) : 0;
}

static gboolean has_brief_life(const OpfThread *thread)
{
  return thread->end && (double)(thread->end - thread->start) < BRIEF_LIFE;
}

static gboolean is_brief(const Sweep *sweep, OpfThreadId id)
{
  return id != OPF_NONE && has_brief_life(&sweep->filter->profile->threads[id]);
}

gboolean opf_blames_alike(const OpfThread *first, const OpfThread *second)
{
  return first->start == second->start && has_brief_life(first) == has_brief_life(second);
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

  if (G_UNLIKELY(sweep->undos))
    g_array_append_vals(sweep->undos,
                        &(Undo){slice, claim, sweep->slices[slice].demand[claim],
                                sweep->slices[slice + 1].entered[claim]},
                        1);
  sweep->first_changed = MIN(sweep->first_changed, slice);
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

static Progress *progress_of(const Sweep *sweep, Progress *threads, OpfThreadId thread)
{
  Progress *progress = &threads[(guint32)(thread + 1)];

  if (G_UNLIKELY(!progress->is_begun && thread != OPF_NONE))
    progress->reached =
        MIN(since_origin(sweep, sweep->filter->profile->threads[thread].start), sweep->length);
  if (G_UNLIKELY(progress->borrows_gaps))
    progress->gaps = g_array_copy(progress->gaps);
  progress->is_begun = TRUE;
  progress->borrows_gaps = FALSE;
  return progress;
}

static void clear_progress(gpointer data)
{
  Progress *progress = data;

  if (!progress->borrows_gaps)
    g_clear_pointer(&progress->gaps, g_array_unref);
}

/* An array of Progress by thread plus one. It goes on from `earlier`, unless that is NULL, and
 * leaves that as it is. */
static GArray *threads_new(guint length, const GArray *earlier)
{
  GArray *threads = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Progress)), length);

  g_array_set_clear_func(threads, clear_progress);
  for (guint i = 0; earlier && i < earlier->len; i++) {
    Progress *progress = &g_array_index(threads, Progress, i);
    *progress = g_array_index(earlier, Progress, i);
    progress->borrows_gaps = progress->gaps != NULL;
  }
  return threads;
}

static void add_sample(Sweep *sweep, Progress *threads, const OpfSource *source, gsize i)
{
  const OpfFilter *filter = sweep->filter;
  OpfBlamedSample sample = {source, i, opf_filter_weight(filter, source, i)};
  Progress *progress = progress_of(sweep, threads, opf_samples_thread(source->samples, i));
  guint64 time = source->waits ? opf_filter_wait_end(filter, source->samples, i)
                               : MIN(opf_samples_time(source->samples, i), filter->to);
  double end = MIN(since_origin(sweep, time), sweep->length);

  if (filter->stacks && i + OPF_PREFETCH_DISTANCE < source->end)
    __builtin_prefetch(&filter->stacks->by_stack[(
        guint32)(opf_samples_stack(source->samples, i + OPF_PREFETCH_DISTANCE) + 1)]);
  if (!(sample.weight > 0))
    return;
  Claim claim = opf_filter_passes(filter, source, i) ? claim_of(sweep, source, i) : N_CLAIMS;
  sample.explained = lay_out(sweep, progress, claim, end, sample.weight);
  sweep->furthest = MAX(sweep->furthest, progress->reached);
  if (sweep->visit && claim != N_CLAIMS)
    sweep->visit(&sample, sweep->data);
}

/* Goes through the samples of both sources between two times, in the order of their times. */
static void walk(Sweep *sweep, GArray *threads, guint64 from, guint64 to, GCancellable *cancellable)
{
  const OpfSource *sources = sweep->filter->sources;
  gsize next[2] = {opf_source_index_at(&sources[0], from), opf_source_index_at(&sources[1], from)};
  const gsize ends[2] = {opf_source_index_at(&sources[0], to),
                         opf_source_index_at(&sources[1], to)};

  for (gsize round = 0;
       (next[0] < ends[0] || next[1] < ends[1]) && !opf_should_stop(round, cancellable, NULL);
       round++) {
    guint side = next[0] == ends[0] ||
                 (next[1] < ends[1] && opf_samples_time(sources[1].samples, next[1]) <
                                           opf_samples_time(sources[0].samples, next[0]));
    add_sample(sweep, (Progress *)threads->data, &sources[side], next[side]++);
  }
}

/* The same up to the last sample, with threads that go on from `earlier`, or NULL. */
static void walk_on(Sweep *sweep, const GArray *earlier, guint64 from, GCancellable *cancellable)
{
  g_autoptr(GArray) threads = threads_new(sweep->filter->profile->n_threads + 1, earlier);
  walk(sweep, threads, from, OPF_TIME_END, cancellable);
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

/* Returns whether the slices before the place `settled` are shared as they were. */
static gboolean grant(Sweep *sweep, double settled)
{
  static const Slice nothing;
  double n_cpus = count_cpus(sweep->filter->profile), demand[N_CLAIMS], shares[N_CLAIMS];
  gboolean is_same = TRUE;

  for (gsize i = sweep->first_changed; i < sweep->n_slices; i++) {
    Slice *slice = &sweep->slices[i];
    const Slice *previous = i > 0 ? slice - 1 : &nothing;
    gboolean is_settled = (double)i * sweep->slice_length < settled;

    for (Claim claim = 0; claim < N_CLAIMS; claim++) {
      slice->spanning[claim] = previous->spanning[claim] + slice->entered[claim];
      demand[claim] = MAX(slice->demand[claim] + slice->spanning[claim], 0);
    }
    divide(demand, n_cpus, shares);
    for (Claim claim = 0; claim < N_CLAIMS; claim++) {
      double granted = shares[claim] > 0 ? shares[claim] / demand[claim] : 0;
      if (is_settled && fabs(granted - slice->granted[claim]) * demand[claim] > LEAST_CHANGE)
        is_same = FALSE;
      slice->granted[claim] = granted;
      slice->before[claim] = previous->before[claim] + previous->granted[claim];
    }
  }
  sweep->first_changed = sweep->n_slices;
  return is_same;
}

/* It has no slices yet. */
static Sweep plan_sweep(const OpfFilter *filter, const OpfAccountParts *parts)
{
  Sweep sweep = {filter, parts, MAX(filter->from, filter->profile->start), SHORTEST_SLICE};

  sweep.length = since_origin(&sweep, MIN(filter->to, filter->profile->end)) + OVERHANG;
  while (sweep.length > MAX_SLICES * sweep.slice_length)
    sweep.slice_length *= 2;
  sweep.n_slices = (gsize)(sweep.length / sweep.slice_length) + 3;
  return sweep;
}

gboolean opf_blame_samples(const OpfFilter *filter, const OpfAccountParts *parts,
                           OpfBlameFunc visit, gpointer data, GCancellable *cancellable,
                           GError **error)
{
  Sweep sweep = plan_sweep(filter, parts);
  g_autofree Slice *slices = g_new0(Slice, sweep.n_slices);

  sweep.slices = slices;
  walk_on(&sweep, NULL, 0, cancellable);
  grant(&sweep, 0);
  sweep.visit = visit;
  sweep.data = data;
  walk_on(&sweep, NULL, 0, cancellable);
  return !g_cancellable_set_error_if_cancelled(cancellable, error);
}

/* Between updates, the slices' demand is that of the settled samples, and what they grant is for
 * the recent ones too. */
struct OpfRunningBlame {
  Sweep sweep;
  GArray *slices;
  GArray *threads; /* as the settled samples left them */
  double furthest; /* that those have reached */
  double n_cpus;
  guint64 until, next_until;
  gsize n_settled[2]; /* by source */
};

OpfRunningBlame *opf_running_blame_new(void)
{
  OpfRunningBlame *blame = g_new0(OpfRunningBlame, 1);

  blame->slices = g_array_new(FALSE, TRUE, sizeof(Slice));
  blame->threads = threads_new(0, NULL);
  return blame;
}

void opf_running_blame_free(OpfRunningBlame *blame)
{
  g_array_unref(blame->slices);
  g_array_unref(blame->threads);
  g_free(blame);
}

static gsize count_before(const OpfFilter *filter, guint side, guint64 time)
{
  return opf_samples_count_before(filter->sources[side].samples, time);
}

static gboolean can_go_on(const OpfRunningBlame *blame, const Sweep *next)
{
  const Sweep *sweep = &blame->sweep;

  for (guint side = 0; side < G_N_ELEMENTS(blame->n_settled); side++)
    if (count_before(next->filter, side, blame->until) != blame->n_settled[side])
      return FALSE;
  /* Time that was cut off at the end would now have more room. */
  if (next->length != sweep->length &&
      (next->length < sweep->length || blame->furthest >= sweep->length))
    return FALSE;
  return next->origin == sweep->origin && next->slice_length == sweep->slice_length &&
         count_cpus(next->filter->profile) == blame->n_cpus;
}

static void undo(Sweep *sweep, const GArray *undos)
{
  for (guint i = undos->len; i-- > 0;) {
    const Undo *step = &g_array_index(undos, Undo, i);

    sweep->slices[step->slice].demand[step->claim] = step->demand;
    sweep->slices[step->slice + 1].entered[step->claim] = step->next_entered;
    sweep->first_changed = MIN(sweep->first_changed, step->slice);
  }
}

gboolean opf_running_blame_update(OpfRunningBlame *blame, const OpfFilter *filter, guint64 *until,
                                  GCancellable *cancellable)
{
  const OpfProfile *profile = filter->profile;
  Sweep next = plan_sweep(filter, filter->parts), *sweep = &blame->sweep;
  guint64 recent =
      (guint64)(RECENT_TIME + 2 * next.slice_length) + opf_span_cover_delay(filter->cover);

  if (blame->slices->len > 0 && !can_go_on(blame, &next))
    return FALSE;
  next.first_changed = sweep->first_changed;
  next.slices = (Slice *)g_array_set_size(blame->slices, (guint)next.n_slices)->data;
  *sweep = next;
  blame->n_cpus = count_cpus(profile);
  *until = blame->next_until = MAX(blame->until, profile->end - MIN(profile->end, recent));

  g_autoptr(GArray) threads = threads_new(profile->n_threads + 1, blame->threads);
  g_autoptr(GArray) undos = g_array_new(FALSE, FALSE, sizeof(Undo));
  walk(sweep, threads, blame->until, blame->next_until, cancellable);
  sweep->undos = undos;
  walk(sweep, threads, blame->next_until, OPF_TIME_END, NULL);
  sweep->undos = NULL;

  gboolean is_same = grant(sweep, blame->furthest);
  undo(sweep, undos);
  return is_same;
}

void opf_running_blame_settle(OpfRunningBlame *blame, OpfBlameFunc visit, gpointer data,
                              GCancellable *cancellable)
{
  Sweep *sweep = &blame->sweep;

  sweep->visit = visit;
  sweep->data = data;
  sweep->furthest = blame->furthest;
  g_array_set_size(blame->threads, sweep->filter->profile->n_threads + 1);
  walk(sweep, blame->threads, blame->until, blame->next_until, cancellable);
  blame->furthest = sweep->furthest;
  blame->until = blame->next_until;
  for (guint side = 0; side < G_N_ELEMENTS(blame->n_settled); side++)
    blame->n_settled[side] = count_before(sweep->filter, side, blame->until);
}

void opf_running_blame_visit_recent(OpfRunningBlame *blame, OpfBlameFunc visit, gpointer data)
{
  blame->sweep.visit = visit;
  blame->sweep.data = data;
  walk_on(&blame->sweep, blame->threads, blame->until, NULL);
}
