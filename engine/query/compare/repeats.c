#include "query/compare/repeats.h"

#include <string.h>

#include "events/counters.h"
#include "events/simulated.h"

gboolean opf_run_failed(const OpfRun *run)
{
  return run->outcome == OPF_OUTCOME_KILLED ||
         (run->outcome == OPF_OUTCOME_EXITED && run->status != 0);
}

static gboolean has_exited_run(const OpfProfile *profile)
{
  for (OpfRunId id = 0; id < profile->n_runs; id++)
    if (profile->runs[id].outcome == OPF_OUTCOME_EXITED)
      return TRUE;
  return FALSE;
}

/* The nth run of each rank belongs to the nth job. If some ranks have more runs than others, all
 * are parts of one job. */
static void number_runs(OpfRepeats *repeats, const OpfProfile *profile)
{
  g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
  OpfRunId cut = opf_find_cut_run(profile);
  gboolean has_exited = has_exited_run(profile), is_even = TRUE;

  for (OpfRunId id = 0; id < profile->n_runs; id++) {
    gpointer rank = (gpointer)profile->runs[id].rank;
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, rank));
    gboolean is_part =
        id == cut || (has_exited && !*profile->runs[id].rank && opf_run_is_cut(&profile->runs[id]));
    repeats->of_run[id] = is_part ? OPF_NONE : count;
    if (!is_part)
      g_hash_table_insert(counts, rank, GUINT_TO_POINTER(count + 1));
    repeats->has_ranks |= *profile->runs[id].rank != 0;
  }
  repeats->length = profile->n_runs > 0
                        ? GPOINTER_TO_UINT(g_hash_table_lookup(counts, profile->runs[0].rank))
                        : 1;
  for (OpfRunId id = 0; id < profile->n_runs; id++)
    is_even &=
        GPOINTER_TO_UINT(g_hash_table_lookup(counts, profile->runs[id].rank)) == repeats->length;
  if (is_even)
    return;
  repeats->length = 1;
  memset(repeats->of_run, 0, profile->n_runs * sizeof *repeats->of_run);
}

static void add_run(OpfRepeats *repeats, const OpfProfile *profile, OpfRunId id)
{
  const OpfRun *run = &profile->runs[id];
  OpfRepeatTimes *times = &repeats->times[repeats->of_run[id]];
  /* A simulation takes the simulator's time, which says nothing about the program. */
  double length =
      run->end > run->start && !opf_run_is_simulated(run) ? (double)(run->end - run->start) : 0;
  double elapsed = length - (double)opf_profile_paused_time(profile, id);

  times->elapsed = MAX(times->elapsed, elapsed);
  times->user += (double)run->user_time;
  times->system += (double)run->system_time;
  if (repeats->failed == OPF_NONE && opf_run_failed(run))
    repeats->failed = id;
  repeats->is_whole &= run->outcome == OPF_OUTCOME_EXITED && run->target == OPF_TARGET_COMMAND;
  repeats->is_cut |= opf_run_is_cut(run);
}

static void add_preemptions(OpfRepeats *repeats, const OpfProfile *profile)
{
  for (OpfEventId event = 0; event < profile->n_events; event++) {
    const OpfSamples *samples = &profile->samples[event];
    if (!g_str_equal(profile->events[event].name, OPF_EVENT_OFF_CPU))
      continue;
    for (gsize i = 0; i < samples->length; i++) {
      guint32 repeat = opf_repeat_of_thread(repeats, profile, opf_samples_thread(samples, i));
      if (repeat != OPF_NONE && (opf_samples_flags(samples, i) & OPF_SAMPLE_PREEMPTED))
        repeats->times[repeat].preempted += opf_samples_weight(samples, i);
    }
  }
}

OpfRepeats *opf_repeats_new(const OpfProfile *profile)
{
  OpfRepeats *repeats = g_new(OpfRepeats, 1);

  *repeats = (OpfRepeats){.of_run = g_new(guint32, profile->n_runs),
                          .failed = OPF_NONE,
                          .is_whole = profile->n_runs > 0};
  number_runs(repeats, profile);
  repeats->times = g_new0(OpfRepeatTimes, repeats->length);
  for (OpfRunId id = 0; id < profile->n_runs; id++) {
    if (repeats->of_run[id] != OPF_NONE)
      add_run(repeats, profile, id);
    else if (repeats->failed == OPF_NONE && opf_run_failed(&profile->runs[id]))
      repeats->failed = id;
  }
  add_preemptions(repeats, profile);
  return repeats;
}

void opf_repeats_free(OpfRepeats *repeats)
{
  g_free(repeats->of_run);
  g_free(repeats->times);
  g_free(repeats);
}

OpfRepeatTimes opf_repeats_mean(const OpfRepeats *repeats)
{
  OpfRepeatTimes sum = {0};
  guint n = repeats->length;

  for (guint i = 0; i < n; i++) {
    sum.elapsed += repeats->times[i].elapsed;
    sum.user += repeats->times[i].user;
    sum.system += repeats->times[i].system;
    sum.preempted += repeats->times[i].preempted;
  }
  return (OpfRepeatTimes){sum.elapsed / n, sum.user / n, sum.system / n, sum.preempted / n};
}

guint32 opf_repeat_of_thread(const OpfRepeats *repeats, const OpfProfile *profile,
                             OpfThreadId thread)
{
  OpfRunId run =
      thread == OPF_NONE ? OPF_NONE : profile->processes[profile->threads[thread].process].run;
  return run == OPF_NONE ? 0 : repeats->of_run[run];
}
