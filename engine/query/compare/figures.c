#include "query/compare/figures.h"

#include <math.h>

#include "base/units.h"
#include "events/counters.h"
#include "events/simulated.h"
#include "query/compare/significance.h"
#include "query/compare/simulated.h"
#include "query/filter/filter.h"

/* The kernel splits CPU time into user and system time by ticks of this length, and hands out the
 * CPU in slices of about the same. Starting a process varies by as much. */
#define TICK (4.0 * OPF_NS_PER_MS)
/* Runs that were stopped have done the same work if their lengths differ by less than this. */
#define LIKE_LENGTHS 0.05

OpfUnfairness opf_find_unfairness(const OpfRepeats *before, const OpfRepeats *after)
{
  double first = opf_repeats_mean(before).elapsed, second = opf_repeats_mean(after).elapsed;

  if (after->failed != OPF_NONE)
    return OPF_UNFAIR_AFTER_FAILED;
  if (before->failed != OPF_NONE)
    return OPF_UNFAIR_BEFORE_FAILED;
  /* Simulations have no lengths that could be alike. */
  if ((before->is_cut || after->is_cut) &&
      (fmax(first, second) == 0 ||
       (fmin(first, second) > 0 && fabs(second - first) > LIKE_LENGTHS * fmax(first, second))))
    return OPF_UNFAIR_STOPPED;
  return OPF_FAIR;
}

static double time_of(OpfRepeatTimes times, OpfFigureKind kind)
{
  return kind == OPF_FIGURE_ELAPSED ? times.elapsed
         : kind == OPF_FIGURE_USER  ? times.user
                                    : times.system;
}

static OpfMeasure measure_time(const OpfRepeats *repeats, OpfFigureKind kind)
{
  double mean = time_of(opf_repeats_mean(repeats), kind);
  double ticks = kind == OPF_FIGURE_ELAPSED ? 0 : mean / TICK;
  double squares = 0;

  for (guint i = 0; i < repeats->length; i++)
    squares += pow(time_of(repeats->times[i], kind) - mean, 2);
  return opf_measure_cost(repeats->length, mean, squares, (ticks + 1) * TICK * TICK);
}

static OpfVerdict judge(const OpfRepeats *const repeats[2], OpfMeasure before, OpfMeasure after,
                        double risk)
{
  if (opf_find_unfairness(repeats[0], repeats[1]) != OPF_FAIR)
    return OPF_VERDICT_UNFAIR;
  return opf_chance_of_difference(before, after) < risk ? OPF_VERDICT_REAL : OPF_VERDICT_NOISE;
}

/* At most how much sooner the slower run would have ended, had it got a CPU as readily as the
 * faster one. */
static double time_lost_to_others(OpfRepeatTimes slower, OpfRepeatTimes faster)
{
  double cpu = slower.user + slower.system, other_cpu = faster.user + faster.system;

  if (cpu <= 0 || other_cpu <= 0)
    return 0;
  double excess = fmax(slower.preempted - faster.preempted * cpu / other_cpu, 0);
  return excess * fmin(slower.elapsed / (cpu + slower.preempted), 1);
}

OpfFigureChange opf_compare_elapsed(const OpfRepeats *before, const OpfRepeats *after)
{
  const OpfRepeats *repeats[] = {before, after};
  OpfMeasure sides[] = {measure_time(before, OPF_FIGURE_ELAPSED),
                        measure_time(after, OPF_FIGURE_ELAPSED)};
  OpfFigureChange figure = {
      OPF_FIGURE_ELAPSED, "elapsed",     OPF_UNIT_NANOSECONDS,
      sides[0].mean,      sides[1].mean, judge(repeats, sides[0], sides[1], OPF_LEAD_RISK)};
  guint slower = figure.after > figure.before, faster = !slower;

  if (figure.verdict != OPF_VERDICT_REAL)
    return figure;
  double lost =
      time_lost_to_others(opf_repeats_mean(repeats[slower]), opf_repeats_mean(repeats[faster]));
  OpfMeasure *slow = &sides[slower];
  *slow = opf_measure_cost(slow->n_runs, fmax(slow->mean - lost, sides[faster].mean), slow->squares,
                           slow->sampling);
  if (judge(repeats, sides[0], sides[1], OPF_LEAD_RISK) != OPF_VERDICT_REAL)
    figure.verdict = OPF_VERDICT_BUSY;
  return figure;
}

static void add_cpu_time(GArray *figures, const OpfRepeats *const repeats[2], OpfFigureKind kind,
                         const char *name)
{
  OpfMeasure before = measure_time(repeats[0], kind);
  OpfMeasure after = measure_time(repeats[1], kind);
  OpfFigureChange figure = {
      kind,        name,       OPF_UNIT_NANOSECONDS,
      before.mean, after.mean, judge(repeats, before, after, OPF_FIGURE_RISK)};

  g_array_append_val(figures, figure);
}

void opf_add_time_figures(GArray *figures, const OpfRepeats *before, const OpfRepeats *after)
{
  const OpfRepeats *repeats[] = {before, after};
  OpfRepeatTimes first = opf_repeats_mean(before), second = opf_repeats_mean(after);

  if (first.elapsed > 0 && second.elapsed > 0) {
    OpfFigureChange elapsed = opf_compare_elapsed(before, after);
    g_array_append_val(figures, elapsed);
  }
  if (first.user + first.system > 0 && second.user + second.system > 0) {
    add_cpu_time(figures, repeats, OPF_FIGURE_USER, "user");
    add_cpu_time(figures, repeats, OPF_FIGURE_SYSTEM, "system");
  }
}

/* These count what other programs make the scheduler do, once a time slice at most. */
static gboolean depends_on_load(const char *counter)
{
  return g_str_has_prefix(counter, "context-switches") ||
         g_str_has_prefix(counter, "cpu-migrations");
}

static OpfMeasure measure_counter(const OpfCounterFigure *counter, const OpfCounterSummary *summary,
                                  const OpfRepeats *repeats)
{
  double mean = counter->value.mean;
  double slices = depends_on_load(counter->name) ? summary->elapsed.mean / TICK : 0;
  double grain = opf_unit_nanoseconds(counter->unit) > 0       ? TICK * TICK
                 : g_str_equal(counter->unit, OPF_UNIT_EVENTS) ? mean
                                                               : 0;
  /* A summary's spread is over ranks too, and those are no repeats. */
  guint n_runs = repeats->has_ranks ? 1 : MAX(summary->n_runs, 1);

  return opf_measure_cost(n_runs, mean, pow(counter->value.stddev, 2) * (n_runs - 1),
                          grain + slices * slices);
}

void opf_add_counter_figures(GArray *figures, const OpfProfile *const profiles[2],
                             const OpfRepeats *const repeats[2], gboolean differ_in_kernel)
{
  g_autoptr(OpfCounterSummary) first = opf_counter_summary_new(profiles[0]);
  g_autoptr(OpfCounterSummary) second = opf_counter_summary_new(profiles[1]);
  g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

  for (guint i = 0; i < first->total.figures->len; i++) {
    OpfCounterFigure *counter = &g_array_index(first->total.figures, OpfCounterFigure, i);
    if (counter->state == OPF_COUNTER_COUNTED)
      g_hash_table_insert(by_name, (gpointer)counter->name, counter);
  }
  for (guint i = 0; i < second->total.figures->len; i++) {
    const OpfCounterFigure *later = &g_array_index(second->total.figures, OpfCounterFigure, i);
    const OpfCounterFigure *earlier = g_hash_table_lookup(by_name, later->name);
    /* Clocks tick in the kernel for everyone. Other counters may have left it out. */
    if (!earlier || later->state != OPF_COUNTER_COUNTED ||
        !g_str_equal(earlier->unit, later->unit) ||
        (differ_in_kernel && opf_unit_nanoseconds(later->unit) == 0))
      continue;
    OpfMeasure before = measure_counter(earlier, first, repeats[0]);
    OpfMeasure after = measure_counter(later, second, repeats[1]);
    OpfFigureChange figure = {OPF_FIGURE_COUNTER, later->name,
                              later->unit,        before.mean,
                              after.mean,         judge(repeats, before, after, OPF_FIGURE_RISK)};
    if (figure.verdict == OPF_VERDICT_NOISE && g_str_has_prefix(later->name, OPF_SIMULATED) &&
        opf_simulated_costs_differ(before.mean, after.mean))
      figure.verdict = OPF_VERDICT_REAL;
    g_array_append_val(figures, figure);
  }
}

static OpfMeasure measure_heap(const OpfProfile *profile, OpfEventId event)
{
  const OpfSamples *samples = &profile->samples[event];
  guint n_runs = MAX(profile->n_runs, 1);
  double mean = samples->total_weight / n_runs;
  double grain = fmin(samples->total_weight / (double)MAX(samples->total_count, 1),
                      (double)profile->events[event].period);

  return opf_measure_heap(n_runs, mean, NAN, mean * grain);
}

void opf_add_heap_figures(GArray *figures, const OpfProfile *const profiles[2],
                          const OpfRepeats *const repeats[2], const char *shown_event)
{
  static const char *const names[] = {OPF_EVENT_PEAK, OPF_EVENT_LEAKED, OPF_EVENT_ALLOCATIONS};

  for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
    OpfEventId first = opf_find_event(profiles[0], names[i]),
               second = opf_find_event(profiles[1], names[i]);
    if (first == OPF_NONE || second == OPF_NONE || g_str_equal(names[i], shown_event) ||
        !(profiles[0]->events[first].flags & profiles[1]->events[second].flags & OPF_EVENT_OF_HEAP))
      continue;
    OpfMeasure before = measure_heap(profiles[0], first), after = measure_heap(profiles[1], second);
    OpfFigureChange figure = {
        OPF_FIGURE_COUNTER, names[i],   profiles[1]->events[second].unit,
        before.mean,        after.mean, judge(repeats, before, after, OPF_FIGURE_RISK)};
    g_array_append_val(figures, figure);
  }
}
