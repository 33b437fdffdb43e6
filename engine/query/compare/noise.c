#include "query/compare/noise.h"

#include <math.h>

gboolean opf_event_counts_samples(const OpfProfile *profile, OpfEventId event)
{
  return profile->events[event].period > 0 || profile->events[event].frequency > 0 ||
         profile->samples[event].has_times;
}

double opf_cost_variance(const OpfFilter *filter, OpfCost cost)
{
  if (g_str_equal(filter->unit, "samples"))
    return fabs(cost.weight);
  if (cost.samples <= 0 || !opf_event_counts_samples(filter->profile, filter->sources[0].event))
    return 0;
  /* A count of n samples varies by the root of n, and each has the mean weight. */
  return cost.weight * cost.weight / cost.samples;
}

gboolean opf_change_is_noise(OpfChange change)
{
  return fabs(opf_change_amount(change)) <= OPF_NOISE_LIMIT * sqrt(change.variance);
}

double opf_change_strength(OpfChange change)
{
  if (opf_change_is_noise(change))
    return 0;
  return opf_change_amount(change) / fmax(fabs(change.before.weight), fabs(change.after.weight));
}
