#include "query/boot/activity.h"

#include "base/units.h"
#include "model/own-code.h"
#include "query/account/sites.h"
#include "query/filter/account-parts.h"

/* Running is counted as one more kind of cause. */
#define RUNNING OPF_N_CAUSE_KINDS
#define N_KINDS (RUNNING + 1)
/* An activity is named if it has this much of the time. */
#define LEAST_SHARE 0.3
/* A function or a file stands for an activity if it has this much of it. */
#define MOST 0.75

/* A part of one sample. */
typedef struct {
  OpfProcessId process;
  OpfProcessId program; /* the unit's first process of that name */
  guint32 kind;
  OpfStackId stack;
  double time;
} Piece;

/* By process: its program, or OPF_NONE outside the unit. */
static OpfProcessId *find_programs(const OpfProfile *profile, OpfRunId run, const char *unit)
{
  g_autoptr(GHashTable) firsts = g_hash_table_new(g_str_hash, g_str_equal);
  OpfProcessId *programs = g_new(OpfProcessId, profile->n_processes);

  for (OpfProcessId id = 0; id < profile->n_processes; id++) {
    const OpfProcess *process = &profile->processes[id];
    programs[id] = OPF_NONE;
    if (process->run != run || !g_str_equal(process->unit, unit))
      continue;
    if (!g_hash_table_contains(firsts, process->name))
      g_hash_table_insert(firsts, (char *)process->name, GUINT_TO_POINTER(id));
    programs[id] = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, process->name));
  }
  return programs;
}

/* A program's other threads mostly wait because they have nothing to do. */
static void add_pieces(GArray *pieces, const OpfAccountParts *parts, OpfEventId event,
                       const OpfProcessId *programs, guint64 start, guint64 end)
{
  const OpfProfile *profile = parts->profile;
  const OpfSamples *samples = &profile->samples[event];
  gboolean waits = g_str_equal(profile->events[event].name, OPF_EVENT_OFF_CPU);

  for (gsize i = 0; i < samples->length; i++) {
    double until = (double)opf_samples_time(samples, i);
    double time =
        MIN(until, (double)end) - MAX(until - opf_samples_weight(samples, i), (double)start);
    if (!(time > 0) || opf_samples_thread(samples, i) == OPF_NONE)
      continue;
    const OpfThread *thread = &profile->threads[opf_samples_thread(samples, i)];
    Piece piece = {thread->process, programs[thread->process],
                   waits ? opf_wait_cause_kind(parts, samples, i) : RUNNING,
                   opf_samples_stack(samples, i), time};
    if (piece.program != OPF_NONE &&
        (!waits || thread->tid == profile->processes[thread->process].pid))
      g_array_append_val(pieces, piece);
  }
}

/* How well a kind explains a delay. A shell that reads its child's output waits for as long as
 * that child works, and says less. */
static double worth_of(guint32 kind)
{
  switch (kind) {
  case OPF_CAUSE_UNSEEN:
  case OPF_CAUSE_CHILD:
    return 0;
  case OPF_CAUSE_THREAD:
  case OPF_CAUSE_CONDITION:
  case OPF_CAUSE_PIPE:
  case OPF_CAUSE_EVENTS:
    return 0.25;
  default:
    return 1;
  }
}

static Piece find_main_activity(const OpfProfile *profile, const GArray *pieces)
{
  g_autofree double *times = g_new0(double, (gsize)profile->n_processes *N_KINDS);
  Piece best = {.program = OPF_NONE};

  for (guint i = 0; i < pieces->len; i++) {
    Piece sum = g_array_index(pieces, Piece, i);
    sum.time = times[(gsize)sum.program * N_KINDS + sum.kind] += sum.time;
    if (sum.time * worth_of(sum.kind) > best.time * worth_of(best.kind))
      best = sum;
  }
  return best;
}

/* Sums by key, and remembers the largest. */
typedef struct {
  GHashTable *sums;
  gconstpointer best;
  double most;
} Tally;

static void tally_add(Tally *tally, gconstpointer key, double time)
{
  double *sum = g_hash_table_lookup(tally->sums, key);

  if (!sum)
    g_hash_table_insert(tally->sums, (gpointer)key, sum = g_new0(double, 1));
  *sum += time;
  if (*sum > tally->most) {
    tally->most = *sum;
    tally->best = key;
  }
}

static void add_details(OpfUnitActivity *activity, const OpfAccountParts *parts,
                        const GArray *pieces, const Piece *main_activity)
{
  const OpfProfile *profile = parts->profile;
  g_autoptr(GHashTable) by_function = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) by_site = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
  g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
  Tally functions = {by_function}, sites = {by_site}, names = {by_name};

  for (guint i = 0; i < pieces->len; i++) {
    const Piece *piece = &g_array_index(pieces, Piece, i);
    if (piece->program != main_activity->program || piece->kind != main_activity->kind)
      continue;
    const OpfCause *cause = opf_stack_cause(parts, piece->stack);
    OpfLocationId site = opf_stack_site(profile, piece->stack);

    if (g_hash_table_add(processes, GUINT_TO_POINTER(piece->process)))
      activity->process = MIN(activity->process, piece->process);
    if (cause)
      tally_add(&names, cause->name, piece->time);
    if (site == OPF_NONE)
      continue;
    const OpfLocation *location = &profile->locations[site];
    tally_add(&functions, GUINT_TO_POINTER(location->function), piece->time);
    /* The C library's function for a wait only repeats the cause. */
    if (GPOINTER_TO_UINT(functions.best) == location->function &&
        (activity->runs || opf_function_is_own(profile, location->function)))
      tally_add(&sites, location, piece->time);
  }
  const OpfLocation *site = sites.best;
  activity->n_processes = g_hash_table_size(processes);
  if (names.most >= MOST * activity->time)
    activity->name = names.best;
  if (site && site->function == GPOINTER_TO_UINT(functions.best) &&
      functions.most >= MOST * activity->time &&
      !(profile->functions[site->function].flags & OPF_FUNCTION_UNNAMED))
    activity->site = (OpfLocationId)(site - profile->locations);
}

OpfUnitActivity opf_unit_activity(const OpfProfile *profile, OpfRunId run, const char *unit,
                                  guint64 start, guint64 end)
{
  g_autofree OpfProcessId *programs = find_programs(profile, run, unit);
  g_autoptr(OpfAccountParts) parts = opf_account_parts_new(profile);
  g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
  OpfUnitActivity activity = {.process = OPF_NONE, .name = "", .site = OPF_NONE};

  for (OpfEventId event = 0; event < profile->n_events; event++)
    if (g_str_equal(profile->events[event].unit, OPF_UNIT_NANOSECONDS))
      add_pieces(pieces, parts, event, programs, start, end);
  Piece main_activity = find_main_activity(profile, pieces);
  if (main_activity.program == OPF_NONE || main_activity.time < LEAST_SHARE * (double)(end - start))
    return activity;

  activity.time = main_activity.time;
  activity.runs = main_activity.kind == RUNNING;
  activity.cause_kind = activity.runs ? OPF_CAUSE_UNSEEN : main_activity.kind;
  add_details(&activity, parts, pieces, &main_activity);
  /* Several threads or processes may have been at it side by side. */
  activity.time = MIN(activity.time, (double)(end - start));
  return activity;
}
