/* A function has changed if its cost has, or if its share of the run has. The first test must allow
 * for a machine that runs faster or slower as a whole. That leaves shares alone, so the second test
 * finds smaller changes. */
#include "query/compare/change-test.h"

#include <math.h>

#include "base/units.h"
#include "events/simulated.h"
#include "query/compare/figures.h"
#include "query/compare/significance.h"
#include "query/compare/simulated.h"
#include "query/memory/heap-findings.h"

/* How often each test may find a change in a program that has none. Functions split that risk by
 * their shares of the cost, so it is the same however many there are. */
#define COST_RISK 0.004
#define SHARE_RISK 0.018
/* What OPF_SPREAD and OPF_DRIFT are for a function's cost against the rest of the program. */
#define SHARE_SPREAD 0.07
#define SHARE_DRIFT 0.007
/* Of a function's change against the others, at least this much must show in its own cost. */
#define LEAST_OWN_PART 0.25
/* Any run may meet a slow disk or a late wake-up that is worth this much of its length. */
#define STRAY_WAIT 0.05

OpfChangeTest opf_change_test_new(const OpfSides *sides)
{
  OpfChangeTest test = {.has_waits = sides->filters[OPF_AFTER]->has_waits,
                        .is_simulated =
                            opf_profile_is_simulated(sides->filters[OPF_AFTER]->profile),
                        .is_of_heap = opf_filter_is_of_heap(sides->filters[OPF_AFTER])};

  for (guint side = 0; side < OPF_N_SIDES; side++) {
    const OpfFilter *filter = sides->filters[side];
    OpfRepeatTimes times = opf_repeats_mean(sides->repeats[side]);
    guint n_runs = opf_sides_n_runs(sides, side);
    double stray = filter->has_waits ? STRAY_WAIT * times.elapsed + 10 * OPF_NS_PER_MS : 0;

    /* It is up to other programs how long a thread waits for a CPU. */
    if (filter->has_waits && filter->state_passes[OPF_THREAD_PREEMPTED])
      stray += fmin(times.preempted, filter->cost.weight) / 2;
    test.scales[side] = (OpfSideScale){n_runs, FALSE, filter->cost.weight,
                                       opf_sample_weight(filter, n_runs), stray * stray};
  }
  /* A side without samples has missed them at the other's rate. */
  for (guint side = 0; side < OPF_N_SIDES; side++)
    if (test.scales[side].sample_weight == 0)
      test.scales[side].sample_weight = test.scales[!side].sample_weight;
  return test;
}

void opf_run_sums_add(OpfRunSums *sums, double weight, double whole, guint n_runs)
{
  double share = whole > 0 ? weight / whole : 0;

  sums->squares += pow(weight * n_runs, 2);
  sums->shares += share;
  sums->share_squares += share * share;
}

static OpfMeasure measure_cost(const OpfChangeTest *test, guint side, double weight,
                               const OpfRunSums *sums)
{
  const OpfSideScale *scale = &test->scales[side];
  double squares =
      sums && scale->knows_runs ? sums->squares - scale->n_runs * weight * weight : NAN;

  if (test->is_of_heap)
    return opf_measure_heap(scale->n_runs, weight, squares, weight * scale->sample_weight);
  return opf_measure_cost(scale->n_runs, weight, squares,
                          weight * scale->sample_weight + scale->stray);
}

/* `usual` is the function's share on both sides together. */
static OpfMeasure measure_share(const OpfChangeTest *test, guint side, double weight,
                                const OpfRunSums *sums, double usual)
{
  const OpfSideScale *scale = &test->scales[side];
  double squares =
      scale->knows_runs ? sums->share_squares - sums->shares * sums->shares / scale->n_runs : NAN;
  double room = usual * (1 - usual);

  return (OpfMeasure){scale->n_runs,
                      weight / scale->weight,
                      squares,
                      room * scale->sample_weight / scale->weight,
                      SHARE_SPREAD * room,
                      SHARE_DRIFT * room};
}

/* When one function's share grows, all the others' shrink. It is the one that has changed if it
 * went its own way while the rest of the program kept in step with most functions. */
static gboolean moved_its_own_share(const OpfChangeTest *test, OpfChange change)
{
  double rest_before = test->scales[OPF_BEFORE].weight - change.before.weight;
  double rest_after = test->scales[OPF_AFTER].weight - change.after.weight;
  double ratio = log(change.after.weight / change.before.weight);
  double against_others = ratio - test->usual_ratio;

  return isfinite(ratio) && rest_before > 0 && rest_after > 0 &&
         fabs(against_others) > fabs(log(rest_after / rest_before) - test->usual_ratio) &&
         ratio / against_others >= LEAST_OWN_PART;
}

static double share_of_both(const OpfChangeTest *test, OpfChange change)
{
  double whole = test->scales[OPF_BEFORE].weight + test->scales[OPF_AFTER].weight;
  return whole > 0 ? fmin((change.before.weight + change.after.weight) / whole, 1) : 0;
}

/* `sums` has an item for each side, or is NULL. */
static double chance_of_cost(const OpfChangeTest *test, OpfChange change, const OpfRunSums *sums)
{
  if (test->is_simulated)
    return opf_simulated_costs_differ(change.before.weight, change.after.weight) ? 0 : 1;
  return opf_chance_of_difference(
      measure_cost(test, OPF_BEFORE, change.before.weight, sums ? &sums[OPF_BEFORE] : NULL),
      measure_cost(test, OPF_AFTER, change.after.weight, sums ? &sums[OPF_AFTER] : NULL));
}

gboolean opf_change_is_real(const OpfChangeTest *test, OpfChange change, const OpfRunSums *sums,
                            double overlap)
{
  double share = share_of_both(test, change), part = share / overlap;

  if (chance_of_cost(test, change, sums) < COST_RISK * part)
    return TRUE;
  /* A sleep does not keep in step with the machine's speed. */
  if (test->has_waits || !moved_its_own_share(test, change))
    return FALSE;
  return opf_chance_of_difference(
             measure_share(test, OPF_BEFORE, change.before.weight, &sums[OPF_BEFORE], share),
             measure_share(test, OPF_AFTER, change.after.weight, &sums[OPF_AFTER], share)) <
         SHARE_RISK * part;
}

gboolean opf_whole_change_is_real(const OpfChangeTest *test, OpfChange change,
                                  const OpfRunSums *sums)
{
  return chance_of_cost(test, change, sums) < OPF_LEAD_RISK;
}

gboolean opf_change_stands_out(const OpfChangeTest *test, OpfChange change)
{
  return chance_of_cost(test, change, NULL) < COST_RISK * share_of_both(test, change);
}
