#include "query/compare/noise.h"

#include <math.h>

#include "base/units.h"

#define LEAST_PART 0.2

#define FEWEST_STACKS 8
#define LIGHTEST_PERIOD 10000

gboolean opf_event_counts_samples(const OpfProfile *profile, OpfEventId event)
{
  return profile->events[event].period > 0 || profile->events[event].frequency > 0 ||
         profile->samples[event].has_times;
}

/* In a profile that comes summed up, the lightest stack most likely had a single sample. Among a
 * few stacks that is unlikely, so small numbers are then taken for counts of samples. */
static double lightest_weight(const OpfFilter *filter)
{
  double lightest = filter->cost.weight;

  for (gsize i = 0; i < filter->n_cells; i++)
    if (filter->cells[i].cost.weight > 0)
      lightest = MIN(lightest, filter->cells[i].cost.weight);
  return filter->n_cells < FEWEST_STACKS && lightest < LIGHTEST_PERIOD ? MIN(lightest, 1)
                                                                       : lightest;
}

/* A sum of samples varies by the sum of their squares. Sampling by frequency begins with many that
 * weigh almost nothing, and in a plain mean those would make the rest look more exact. */
static double typical_weight(const OpfFilter *filter)
{
  const OpfSource *source = &filter->sources[0];
  double squares = 0;

  for (gsize i = source->first; i < source->end; i++)
    if (opf_samples_count(source->samples, i) > 0 && opf_filter_passes(filter, source, i))
      squares +=
          pow(opf_filter_weight(filter, source, i), 2) / opf_samples_count(source->samples, i);
  return filter->cost.weight > 0 ? squares / filter->cost.weight : 0;
}

double opf_sample_weight(const OpfFilter *filter, guint n_runs)
{
  if (filter->n_sources == 0)
    return 0;
  if (g_str_equal(filter->unit, "samples"))
    return 1;
  /* Waits are timed and not sampled. They get the grain of the CPU time beside them. */
  if (filter->has_waits)
    return OPF_NS_PER_MS;

  const OpfEvent *event = &filter->profile->events[filter->sources[0].event];
  /* The mean will not do here, as time without a stack comes in samples of any weight. */
  if (event->frequency > 0 && g_str_equal(event->unit, OPF_UNIT_NANOSECONDS))
    return (double)OPF_NS_PER_SECOND / (double)event->frequency;
  if (filter->cost.samples <= 0)
    return 0;
  /* Blocks that are larger than the period are all recorded, so they add no noise. */
  if (event->flags & OPF_EVENT_OF_HEAP)
    return fmin(n_runs * filter->cost.weight / filter->cost.samples, (double)event->period);
  if (!opf_event_counts_samples(filter->profile, filter->sources[0].event))
    return n_runs * lightest_weight(filter);
  return n_runs * typical_weight(filter);
}

double opf_change_strength(OpfChange change)
{
  if (!change.is_real)
    return 0;
  return opf_change_amount(change) / fmax(change.before.weight, change.after.weight);
}

gboolean opf_change_follows(OpfChange part, OpfChange whole)
{
  return whole.is_real && opf_change_amount(part) / opf_change_amount(whole) >= LEAST_PART;
}
