#include "query/lab-goal.h"

#include <math.h>

#include "base/units.h"
#include "events/simulated.h"
#include "query/compare/repeats.h"
#include "query/compare/source-edits.h"
#include "query/filter/filter.h"
#include "query/timing/latency.h"
#include "query/timing/stalls.h"

/* A program that lacks a CPU for this share of its run cannot keep a beat, however it is written.
 */
#define CROWDED_SHARE 0.01

const char *const opf_lab_outcome_names[OPF_N_LAB_OUTCOMES] = {
    "measured", "failed", "wrong-answer", "unchanged", "short-of-goal", "goal-reached"};

static double measure_stalls(const OpfProfile *profile)
{
  g_autoptr(OpfFilter) filter =
      opf_profile_knows_stalls(profile) ? opf_filter_new(profile, NULL, NULL, NULL) : NULL;
  g_autoptr(OpfStalls) stalls = filter ? opf_stalls_new(filter, OPF_STALL_TIME, NULL, NULL) : NULL;
  double total = 0;

  for (guint32 i = 0; stalls && i < stalls->length; i++)
    if (stalls->list[i].cause.state != OPF_THREAD_PREEMPTED)
      total += (double)opf_stall_length(&stalls->list[i]);
  return stalls ? total : NAN;
}

/* The longest periods are the machine's doing as much as the program's, so they do not count. */
static double measure_jitter(const OpfProfile *profile)
{
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
  g_autoptr(OpfLatency) latency = filter ? opf_latency_new(filter, NULL, NULL) : NULL;
  const OpfDistribution *periods =
      latency && latency->n_threads > 0 ? &latency->threads[0].period : NULL;

  return periods ? (double)(opf_distribution_quantile(periods, 0.75) -
                            opf_distribution_quantile(periods, 0.25))
                 : NAN;
}

static double sum_time_without_cpu(const OpfProfile *profile)
{
  OpfEventId event = opf_find_event(profile, OPF_EVENT_OFF_CPU);
  const OpfSamples *waits = event == OPF_NONE ? NULL : &profile->samples[event];
  double total = 0;

  for (gsize i = 0; waits && i < waits->length; i++)
    total += opf_samples_flags(waits, i) & OPF_SAMPLE_PREEMPTED ? opf_samples_weight(waits, i) : 0;
  return total;
}

static gboolean was_crowded(const OpfProfile *profile)
{
  return profile &&
         sum_time_without_cpu(profile) > CROWDED_SHARE * (double)(profile->end - profile->start);
}

/* NAN if the profile does not have it. */
static double measure_profile(const OpfProfile *profile, const OpfLabGoal *goal,
                              const char *measure, const char **unit)
{
  g_autoptr(OpfRepeats) repeats = opf_repeats_new(profile);
  OpfRepeatTimes times = opf_repeats_mean(repeats);

  *unit = OPF_UNIT_NANOSECONDS;
  if (g_str_equal(measure, OPF_MEASURE_CPU_TIME))
    return times.user + times.system > 0 ? times.user + times.system : NAN;
  if (g_str_equal(measure, OPF_MEASURE_ELAPSED))
    return times.elapsed > 0 ? times.elapsed : NAN;
  if (g_str_equal(measure, OPF_MEASURE_STALLS))
    return measure_stalls(profile) / repeats->length;
  if (g_str_equal(measure, OPF_MEASURE_JITTER))
    return measure_jitter(profile);
  if (g_str_equal(measure, OPF_MEASURE_LATENESS))
    return MAX(times.elapsed - goal->schedule - sum_time_without_cpu(profile) / repeats->length, 0);

  OpfEventId event = opf_find_event(profile, measure);
  if (event == OPF_NONE)
    return NAN;
  *unit = g_intern_string(profile->events[event].unit);
  return profile->samples[event].total_weight / repeats->length;
}

static gboolean has_source(const OpfProfile *profile)
{
  for (OpfFileId id = 0; id < profile->n_files; id++)
    if (profile->files[id].text)
      return TRUE;
  return FALSE;
}

static gboolean was_rebuilt(const OpfProfile *before, const OpfProfile *after)
{
  for (const OpfModule *old = before->modules; old < before->modules + before->n_modules; old++)
    for (OpfModuleId id = 0; id < after->n_modules && (old->flags & OPF_MODULE_OWN); id++)
      if (g_str_equal(old->path, after->modules[id].path) &&
          !g_str_equal(old->build_id, after->modules[id].build_id))
        return TRUE;
  return FALSE;
}

static gboolean is_unchanged(const OpfProfile *before, const OpfProfile *after)
{
  g_autoptr(GPtrArray) edits = opf_find_source_edits(before, after);
  return has_source(before) && has_source(after) && edits->len == 0 && !was_rebuilt(before, after);
}

/* OPF_LAB_MEASURED if every run came to a good end. */
static OpfLabOutcome judge_ending(const OpfLabGoal *goal, const OpfProfile *profile)
{
  g_autoptr(OpfRepeats) repeats = opf_repeats_new(profile);

  if (repeats->failed == OPF_NONE)
    return repeats->is_whole ? OPF_LAB_MEASURED : OPF_LAB_FAILED;
  const OpfRun *run = &profile->runs[repeats->failed];
  return run->outcome == OPF_OUTCOME_EXITED && run->status == goal->wrong_answer_status
             ? OPF_LAB_WRONG
             : OPF_LAB_FAILED;
}

static OpfLabResult judge_by(const char *measure, const OpfLabGoal *goal,
                             const OpfProfile *baseline, const OpfProfile *profile)
{
  OpfLabResult result = {judge_ending(goal, profile), g_intern_string(measure), "", NAN, NAN, NAN};
  const char *earlier_unit;

  if (result.outcome != OPF_LAB_MEASURED)
    return result;
  result.after = measure_profile(profile, goal, measure, &result.unit);
  if (baseline && judge_ending(goal, baseline) == OPF_LAB_MEASURED &&
      opf_profile_is_simulated(baseline) == opf_profile_is_simulated(profile))
    result.before = measure_profile(baseline, goal, measure, &earlier_unit);
  if (goal->gain > 0)
    result.goal = (isnan(result.before) ? result.after : result.before) / goal->gain;
  if (isnan(result.before) || isnan(result.after))
    return result;
  if (is_unchanged(baseline, profile))
    result.outcome = OPF_LAB_UNCHANGED;
  else if (goal->gain > 0)
    result.outcome = result.after <= result.goal && result.after < result.before
                         ? OPF_LAB_REACHED
                         : OPF_LAB_SHORT_OF_GOAL;
  return result;
}

OpfLabResult opf_lab_judge(const OpfLabGoal *goal, const OpfProfile *baseline,
                           const OpfProfile *profile)
{
  const char *measure = opf_profile_is_simulated(profile)
                            ? profile->events[opf_profile_default_event(profile)].name
                            : goal->measure;
  OpfLabResult result = judge_by(measure, goal, baseline, profile);
  gboolean has_stand_in = g_str_equal(measure, OPF_MEASURE_JITTER) && goal->schedule > 0;

  if (has_stand_in &&
      (was_crowded(baseline) || (result.outcome != OPF_LAB_REACHED && was_crowded(profile))))
    return judge_by(OPF_MEASURE_LATENESS, goal, baseline, profile);
  return result;
}
