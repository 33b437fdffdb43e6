#include "query/timing/stalls.h"

#include <stdlib.h>

#include "query/account/ballot.h"
#include "query/timing/known-stalls.h"
#include "query/timing/stall-sites.h"
#include "query/timing/thread-times.h"

/* The time of one stall in one state and at one stack. */
typedef struct {
  guint32 stall, state;
  gboolean is_pooled;
  OpfWeighedStack weighed;
} Piece;

/* What a long period has in common with its thread's other periods, and so cannot be its cause. */
typedef struct {
  double times[OPF_N_THREAD_STATES];
  OpfStackId sleep; /* the one that ends it */
} Routine;

typedef struct {
  GArray *pieces;
  Routine *routines; /* by stall; all 0 for a turn */
} Evidence;

#define POOLED_WAIT (2.0 * OPF_NS_PER_MS)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static const OpfSpanKind turn_kinds[] = {OPF_SPAN_STALL, OPF_SPAN_SLOW_TURN};

static gboolean is_longer(const OpfSpan *span, guint64 length)
{
  return span->thread != OPF_NONE && span->end > span->start && span->end - span->start > length;
}

gboolean opf_profile_has_stalls(const OpfProfile *profile)
{
  for (gsize i = 0; i < G_N_ELEMENTS(turn_kinds); i++)
    OPF_FOR_EACH_SPAN (span, profile, turn_kinds[i])
      if (is_longer(span, OPF_STALL_TIME))
        return TRUE;
  return FALSE;
}

gboolean opf_profile_sought_stalls(const OpfProfile *profile)
{
  OpfEventId waiting = opf_find_event(profile, OPF_EVENT_OFF_CPU);
  /* Other tools' waits have no causes. */
  gboolean sought =
      waiting != OPF_NONE && (profile->n_causes > 0 || profile->samples[waiting].length == 0);

  for (OpfRunId run = 0; run < profile->n_runs; run++)
    sought &= profile->runs[run].target != OPF_TARGET_SYSTEM;
  return sought && !opf_profile_has_warning(profile, "stalls-missed");
}

gboolean opf_profile_knows_stalls(const OpfProfile *profile)
{
  gboolean has_loops = FALSE;

  for (OpfRunId run = 0; run < profile->n_runs; run++)
    has_loops |= profile->runs[run].n_loops > 0;
  return (has_loops && opf_profile_sought_stalls(profile)) || opf_profile_has_stalls(profile);
}

static int compare_by_time(const void *a, const void *b)
{
  const OpfSpan *first = ((const OpfStall *)a)->span, *second = ((const OpfStall *)b)->span;
  return first->start != second->start ? COMPARE(first->start, second->start)
                                       : COMPARE(first, second);
}

static void add_spans(GArray *list, const OpfFilter *filter, OpfSpanKind kind, guint64 longer_than)
{
  OPF_FOR_EACH_SPAN (span, filter->profile, kind) {
    OpfStall stall = {span, {.site = OPF_NONE, .callee = OPF_NONE, .name = ""}};

    if (is_longer(span, longer_than) &&
        (kind == OPF_SPAN_LONG_PERIOD ||
         (span->start >= filter->from && span->end <= filter->to)) &&
        (!filter->thread_passes || filter->thread_passes[span->thread + 1]))
      g_array_append_val(list, stall);
  }
}

static void choose(OpfStalls *stalls, gboolean of_periods, guint64 longer_than)
{
  GArray *list = g_array_new(FALSE, FALSE, sizeof(OpfStall));

  if (of_periods)
    add_spans(list, stalls->filter, OPF_SPAN_LONG_PERIOD, 0);
  for (gsize i = 0; !of_periods && i < G_N_ELEMENTS(turn_kinds); i++)
    add_spans(list, stalls->filter, turn_kinds[i], longer_than);
  g_array_sort(list, compare_by_time);
  stalls->length = list->len;
  stalls->list = (OpfStall *)g_array_free(list, FALSE);
}

/* How far a pass over the samples has come. */
typedef struct {
  guint32 n_begun; /* of the stalls */
  guint64 reach;   /* the latest end of those */
} Passed;

/* The first sample from `i` on whose block may have a part of a stall, or else the length. */
static gsize skip_blocks(const OpfStalls *stalls, const OpfSamples *samples, gsize i,
                         Passed *passed)
{
  for (; i % OPF_BLOCK_LENGTH == 0 && i < samples->length; i += OPF_BLOCK_LENGTH) {
    guint64 last = opf_samples_time(samples, MIN(i + OPF_BLOCK_LENGTH, samples->length) - 1);

    while (passed->n_begun < stalls->length && stalls->list[passed->n_begun].span->start < last) {
      guint64 end = stalls->list[passed->n_begun++].span->end;
      passed->reach = MAX(passed->reach, end);
    }
    if (opf_block_may_reach(opf_samples_block(samples, i), passed->reach))
      break;
  }
  return MIN(i, samples->length);
}

/* A thread's stalls do not overlap, so one pass over the samples meets them in order. */
static void add_pieces(OpfStalls *stalls, OpfEventId event, gboolean waits,
                       const Evidence *evidence)
{
  const OpfProfile *profile = stalls->filter->profile;
  const OpfSamples *samples = &profile->samples[event];
  /* These lead to stalls, plus one: from a thread plus one, and from a stall to its thread's next
   * and previous. */
  g_autofree guint32 *current = g_new0(guint32, (gsize)profile->n_threads + 1);
  g_autofree guint32 *next = g_new(guint32, stalls->length);
  g_autofree guint32 *previous = g_new0(guint32, stalls->length);
  Passed passed = {0};

  for (guint32 i = stalls->length; i-- > 0;) {
    next[i] = current[stalls->list[i].span->thread + 1];
    if (next[i])
      previous[next[i] - 1] = i + 1;
    current[stalls->list[i].span->thread + 1] = i + 1;
  }
  for (gsize i = opf_samples_count_before(samples, stalls->list[0].span->start);
       (i = skip_blocks(stalls, samples, i, &passed)) < samples->length; i++) {
    guint32 *place = &current[(guint32)(opf_samples_thread(samples, i) + 1)];
    double end = (double)opf_samples_time(samples, i), start = end - opf_samples_weight(samples, i);
    OpfThreadState state = !waits ? OPF_THREAD_RUNNING
                           : opf_samples_flags(samples, i) & OPF_SAMPLE_PREEMPTED
                               ? OPF_THREAD_PREEMPTED
                               : OPF_THREAD_SLEEPING;

    /* Pooled waits may begin before the sample that precedes them. */
    while (*place && previous[*place - 1] &&
           (double)stalls->list[previous[*place - 1] - 1].span->end > start)
      *place = previous[*place - 1];
    while (*place && next[*place - 1] && (double)stalls->list[*place - 1].span->end <= start)
      *place = next[*place - 1];
    /* Long periods may follow each other without a gap, and so share a sample. */
    for (guint32 k = *place; k && (double)stalls->list[k - 1].span->start < end; k = next[k - 1]) {
      const OpfSpan *span = stalls->list[k - 1].span;
      Piece piece = {k - 1,
                     state,
                     waits && opf_samples_weight(samples, i) <
                                  POOLED_WAIT * opf_samples_count(samples, i),
                     {opf_samples_stack(samples, i),
                      MIN(end, (double)span->end) - MAX(start, (double)span->start)}};
      if (piece.weighed.weight <= 0)
        continue;
      g_array_append_val(evidence->pieces, piece);
      if (state == OPF_THREAD_SLEEPING)
        evidence->routines[k - 1].sleep = opf_samples_stack(samples, i);
    }
  }
}

static int compare_pieces(gconstpointer a, gconstpointer b)
{
  const Piece *first = a, *second = b;
  return first->stall != second->stall ? COMPARE(first->stall, second->stall)
                                       : COMPARE(first->weighed.stack, second->weighed.stack);
}

static void name_wait(OpfStallCause *cause, const OpfAccountParts *parts, const GArray *stacks)
{
  g_autoptr(OpfBallot) ballot = opf_ballot_new();
  const OpfCause *causes = parts->profile->causes;

  /* Group 0 weighs the kinds, and each other one the causes of a kind. */
  for (guint i = 0; i < stacks->len; i++) {
    const OpfWeighedStack *weighed = &g_array_index(stacks, OpfWeighedStack, i);
    const OpfCause *row = opf_stack_cause(parts, weighed->stack);
    guint32 kind = parts->cause_kinds[(guint32)(weighed->stack + 1)];

    opf_ballot_add(ballot, 0, kind, weighed->weight);
    opf_ballot_add(ballot, 1 + kind, row ? (guint32)(row - causes) : OPF_NONE, weighed->weight);
  }
  OpfWinner kind = opf_ballot_winner(ballot, 0);
  if (kind.candidate == OPF_NONE)
    return;
  OpfWinner row = opf_ballot_winner(ballot, 1 + kind.candidate);
  cause->wait = kind.candidate;
  if (row.weight > kind.weight / 2)
    cause->name = causes[row.candidate].name;
}

/* Short waits are pooled, and a pool may hold those from before the stall too. So they get only
 * the time that the rest leaves. */
static void add_up(OpfStall *stall, Piece *pieces, guint n_pieces)
{
  double left = (double)opf_stall_length(stall), pooled = 0;

  for (const Piece *piece = pieces; piece < pieces + n_pieces; piece++) {
    left -= piece->is_pooled ? 0 : piece->weighed.weight;
    pooled += piece->is_pooled ? piece->weighed.weight : 0;
  }
  for (Piece *piece = pieces; piece < pieces + n_pieces; piece++) {
    if (piece->is_pooled)
      piece->weighed.weight *= CLAMP(left / pooled, 0, 1);
    stall->times[piece->state] += piece->weighed.weight;
    stall->n_stacks = MAX(stall->n_stacks, (guint32)(piece->weighed.stack + 1));
  }
}

static void measure_routine(Routine *routine, const double *totals, double period)
{
  double life =
      totals[OPF_THREAD_RUNNING] + totals[OPF_THREAD_SLEEPING] + totals[OPF_THREAD_PREEMPTED];

  routine->times[OPF_THREAD_RUNNING] = life > 0 ? period * totals[OPF_THREAD_RUNNING] / life : 0;
  routine->times[OPF_THREAD_SLEEPING] = period - routine->times[OPF_THREAD_RUNNING];
}

/* `pieces` are all of this stall's, by stack. */
static void explain(OpfStall *stall, const Piece *pieces, guint n_pieces, const Routine *routine,
                    OpfSiteFinder *finder, const OpfAccountParts *parts)
{
  g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(OpfWeighedStack));
  OpfStallCause *cause = &stall->cause;

  for (OpfThreadState state = 0; state < OPF_N_THREAD_STATES; state++)
    if (stall->times[state] - routine->times[state] >
        stall->times[cause->state] - routine->times[cause->state])
      cause->state = state;
  for (const Piece *piece = pieces; piece < pieces + n_pieces; piece++) {
    OpfWeighedStack *last =
        stacks->len > 0 ? &g_array_index(stacks, OpfWeighedStack, stacks->len - 1) : NULL;

    /* The code that a thread ran is also where it lacked a CPU. */
    if ((piece->state == OPF_THREAD_SLEEPING) != (cause->state == OPF_THREAD_SLEEPING))
      continue;
    if (last && last->stack == piece->weighed.stack)
      last->weight += piece->weighed.weight;
    else
      g_array_append_val(stacks, piece->weighed);
  }
  for (guint i = 0; cause->state == OPF_THREAD_SLEEPING && stacks->len > 1 && i < stacks->len;
       i++) {
    OpfWeighedStack *weighed = &g_array_index(stacks, OpfWeighedStack, i);
    if (weighed->stack == routine->sleep)
      weighed->weight = MAX(weighed->weight - routine->times[OPF_THREAD_SLEEPING], 0);
  }
  cause->site = opf_site_finder_find(finder, (const OpfWeighedStack *)stacks->data, stacks->len,
                                     &cause->callee);
  if (cause->state != OPF_THREAD_RUNNING)
    cause->callee = OPF_NONE;
  if (cause->state == OPF_THREAD_SLEEPING)
    name_wait(cause, parts, stacks);
}

/* The first event of CPU time that has samples, or OPF_NONE. */
static OpfEventId find_cpu_time(const OpfProfile *profile, OpfEventId waiting)
{
  for (OpfEventId event = 0; event < profile->n_events; event++)
    if (event != waiting && profile->samples[event].length > 0 &&
        g_str_equal(profile->events[event].unit, OPF_UNIT_NANOSECONDS))
      return event;
  return OPF_NONE;
}

static gboolean explain_all(OpfStalls *stalls, const guint64 *periods, GCancellable *cancellable,
                            GError **error)
{
  const OpfProfile *profile = stalls->filter->profile;
  g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
  g_autoptr(OpfSiteFinder) finder = opf_site_finder_new(profile);
  g_autoptr(OpfAccountParts) parts = stalls->filter->parts
                                         ? opf_account_parts_ref(stalls->filter->parts)
                                         : opf_account_parts_new(profile);
  OpfEventId waiting = opf_find_event(profile, OPF_EVENT_OFF_CPU);
  OpfEventId running = find_cpu_time(profile, waiting);
  g_autofree Routine *routines = g_new0(Routine, stalls->length);
  g_autoptr(GArray) totals = periods ? opf_thread_times(stalls->filter, running, waiting) : NULL;
  Evidence evidence = {pieces, routines};

  if (waiting != OPF_NONE)
    add_pieces(stalls, waiting, TRUE, &evidence);
  if (running != OPF_NONE)
    add_pieces(stalls, running, FALSE, &evidence);
  g_array_sort(pieces, compare_pieces);

  Piece *all = (Piece *)pieces->data;
  for (guint32 i = 0, first = 0, end = 0; i < stalls->length; i++, first = end) {
    OpfStall *stall = &stalls->list[i];
    double *times = stall->times;
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
      return FALSE;
    while (end < pieces->len && all[end].stall == i)
      end++;
    if (end > first)
      add_up(stall, all + first, end - first);
    if (running == OPF_NONE)
      times[OPF_THREAD_RUNNING] = MAX((double)opf_stall_length(stall) - times[OPF_THREAD_SLEEPING] -
                                          times[OPF_THREAD_PREEMPTED],
                                      0);
    stall->cause.is_doubtful =
        times[OPF_THREAD_RUNNING] + times[OPF_THREAD_SLEEPING] + times[OPF_THREAD_PREEMPTED] <
        (double)opf_stall_length(stall) / 2;
    if (periods)
      measure_routine(&routines[i],
                      g_array_index(totals, OpfThreadTimes, stall->span->thread + 1).in_state,
                      (double)periods[stall->span->thread]);
    if (end > first)
      explain(stall, all + first, end - first, &routines[i], finder, parts);
  }
  return TRUE;
}

/* Explains only the turns that no earlier snapshot has settled. */
static gboolean explain_new(OpfStalls *stalls, GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = stalls->filter;
  g_autoptr(OpfMemoSlot) slot =
      opf_memo_lock(filter->memo, "stalls", (GDestroyNotify)opf_known_stalls_free);
  OpfKnownStalls *known = slot->data = slot->data ?: opf_known_stalls_new();
  g_autofree OpfStall *list = g_new(OpfStall, stalls->length);
  g_autofree guint32 *places = g_new(guint32, stalls->length);
  OpfStalls unknown = {stalls->filter, list};

  opf_known_stalls_update(
      known, filter->parts,
      find_cpu_time(filter->profile, opf_find_event(filter->profile, OPF_EVENT_OFF_CPU)));
  for (guint32 i = 0; i < stalls->length; i++) {
    if (opf_known_stalls_recall(known, &stalls->list[i]))
      continue;
    places[unknown.length] = i;
    list[unknown.length++] = stalls->list[i];
  }
  if (unknown.length > 0 && !explain_all(&unknown, NULL, cancellable, error))
    return FALSE;
  for (guint32 i = 0; i < unknown.length; i++) {
    opf_known_stalls_keep(known, &list[i]);
    stalls->list[places[i]] = list[i];
  }
  return TRUE;
}

static guint64 key_of(const OpfProfile *profile, const OpfStallCause *cause)
{
  return opf_id_pair(cause->site == OPF_NONE ? OPF_NONE : profile->locations[cause->site].function,
                     cause->wait * OPF_N_THREAD_STATES + cause->state);
}

static int compare_groups(const void *a, const void *b)
{
  const OpfStallGroup *first = a, *second = b;
  return first->total != second->total ? COMPARE(second->total, first->total)
                                       : COMPARE(first->worst, second->worst);
}

static void make_groups(OpfStalls *stalls)
{
  const OpfProfile *profile = stalls->filter->profile;
  g_auto(OpfIdMap) indexes = {0};

  stalls->groups = g_new0(OpfStallGroup, stalls->length);
  for (const OpfStall *stall = stalls->list; stall < stalls->list + stalls->length; stall++) {
    guint64 key = key_of(profile, &stall->cause);
    if (opf_id_map_get(&indexes, key) == OPF_NONE)
      opf_id_map_set(&indexes, key, stalls->n_groups++);

    OpfStallGroup *group = &stalls->groups[opf_id_map_get(&indexes, key)];
    group->count++;
    group->total += opf_stall_length(stall);
    if (!group->worst || opf_stall_length(stall) > opf_stall_length(group->worst))
      group->worst = stall;
  }
  qsort(stalls->groups, stalls->n_groups, sizeof *stalls->groups, compare_groups);
  for (guint32 i = 0; i < stalls->n_groups; i++)
    opf_id_map_set(&indexes, key_of(profile, &stalls->groups[i].worst->cause), i);
  for (OpfStall *stall = stalls->list; stall < stalls->list + stalls->length; stall++)
    stall->group = opf_id_map_get(&indexes, key_of(profile, &stall->cause));
}

static int compare_lengths(const void *a, const void *b)
{
  return COMPARE(*(const guint64 *)a, *(const guint64 *)b);
}

static void sum_up(OpfStalls *stalls)
{
  g_autofree guint64 *lengths = g_new(guint64, stalls->length);

  for (guint32 i = 0; i < stalls->length; i++)
    stalls->total += lengths[i] = opf_stall_length(&stalls->list[i]);
  qsort(lengths, stalls->length, sizeof *lengths, compare_lengths);
  stalls->shortest = lengths[0];
  stalls->median = lengths[(stalls->length - 1) / 2];
  stalls->longest = lengths[stalls->length - 1];
}

/* Without `periods` it finds turns. */
static OpfStalls *find(const OpfFilter *filter, const guint64 *periods, guint64 longer_than,
                       GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfStalls) stalls = g_atomic_rc_box_new0(OpfStalls);

  stalls->filter = opf_filter_ref(filter);
  choose(stalls, periods != NULL, longer_than);
  if (stalls->length > 0) {
    if (!(filter->memo && !periods ? explain_new(stalls, cancellable, error)
                                   : explain_all(stalls, periods, cancellable, error)))
      return NULL;
    make_groups(stalls);
    sum_up(stalls);
  }
  return g_steal_pointer(&stalls);
}

OpfStalls *opf_stalls_new(const OpfFilter *filter, guint64 longer_than, GCancellable *cancellable,
                          GError **error)
{
  return find(filter, NULL, longer_than, cancellable, error);
}

OpfStalls *opf_stalls_new_of_long_periods(const OpfFilter *filter, const guint64 *periods,
                                          GCancellable *cancellable, GError **error)
{
  return find(filter, periods, 0, cancellable, error);
}

const OpfStall *opf_stalls_find(const OpfStalls *stalls, const OpfSpan *span)
{
  return stalls->length == 0 ? NULL
                             : bsearch(&(OpfStall){span}, stalls->list, stalls->length,
                                       sizeof *stalls->list, compare_by_time);
}

OpfStalls *opf_stalls_ref(const OpfStalls *stalls)
{
  return g_atomic_rc_box_acquire((OpfStalls *)stalls);
}

static void clear_stalls(gpointer data)
{
  OpfStalls *stalls = data;

  g_free(stalls->list);
  g_free(stalls->groups);
  opf_filter_unref(stalls->filter);
}

void opf_stalls_unref(OpfStalls *stalls)
{
  g_atomic_rc_box_release_full(stalls, clear_stalls);
}
