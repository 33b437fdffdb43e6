#include "query/account/unsampled.h"

#include <stdlib.h>

#include "base/units.h"
#include "query/names.h"

/* A thread loses up to one period, so with this many it loses a twentieth on average. */
#define PERIODS_PER_THREAD 10

/* Odd, so as not to keep step with a program's timers. Higher rates disturb it too much. */
static const guint64 frequencies[] = {4999, 9973, 19997, 39989};

typedef struct {
  double time, not_sampled;
} ThreadTime;

static int compare_times(const void *a, const void *b)
{
  const ThreadTime *first = a, *second = b;
  return (first->time > second->time) - (first->time < second->time);
}

/* Half of the time that was not sampled is in threads that ran for no longer than this. */
static double typical_time(ThreadTime *threads, gsize n_threads, double not_sampled)
{
  double sum = 0;

  qsort(threads, n_threads, sizeof *threads, compare_times);
  for (gsize i = 0; i < n_threads; i++) {
    sum += threads[i].not_sampled;
    if (sum >= not_sampled / 2)
      return threads[i].time;
  }
  return 0;
}

static guint64 choose_frequency(const OpfEvent *event, double thread_time)
{
  double wanted = PERIODS_PER_THREAD * OPF_NS_PER_SECOND / thread_time;
  double used =
      event->period ? OPF_NS_PER_SECOND / (double)event->period : (double)event->frequency;
  gsize i = 0;

  while (i + 1 < G_N_ELEMENTS(frequencies) && (double)frequencies[i] < wanted)
    i++;
  return wanted > used && (double)frequencies[i] >= 2 * used ? frequencies[i] : 0;
}

OpfUnsampled opf_find_unsampled(const OpfProfile *profile, OpfEventId event)
{
  const OpfSamples *samples = &profile->samples[event];
  OpfUnsampled unsampled = {0};

  if (!(profile->events[event].flags & OPF_EVENT_ACCOUNTED))
    return unsampled;

  g_autofree ThreadTime *threads = g_new0(ThreadTime, (gsize)profile->n_threads + 1);
  for (gsize i = 0; i < samples->length; i++) {
    ThreadTime *thread = &threads[(guint32)(opf_samples_thread(samples, i) + 1)];
    thread->time += opf_samples_weight(samples, i);
    if (opf_samples_count(samples, i) > 0 || opf_samples_stack(samples, i) == OPF_NONE)
      continue;

    OpfFunctionId id =
        opf_frame_function(profile, profile->stacks[opf_samples_stack(samples, i)].frame);
    const OpfFunction *function = &profile->functions[id];
    if (!(function->flags & OPF_FUNCTION_UNSAMPLED))
      continue;
    if (profile->modules[function->module].kind == OPF_MODULE_KERNEL) {
      unsampled.kernel += opf_samples_weight(samples, i);
    } else {
      unsampled.not_sampled += opf_samples_weight(samples, i);
      thread->not_sampled += opf_samples_weight(samples, i);
    }
  }
  double typical = unsampled.not_sampled > 0
                       ? typical_time(threads, (gsize)profile->n_threads + 1, unsampled.not_sampled)
                       : 0;
  if (typical > 0)
    unsampled.resolving_frequency = choose_frequency(&profile->events[event], typical);
  return unsampled;
}
