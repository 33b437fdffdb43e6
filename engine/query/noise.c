#include "query/noise.h"

#include <math.h>

/* A count of n samples varies by the root of n, and each has the mean weight. */
static double variance(OpfCost cost)
{
  return cost.samples > 0 ? cost.weight * cost.weight / cost.samples : 0;
}

gboolean opf_change_is_noise(OpfChange change)
{
  return fabs(opf_change_amount(change)) <=
         OPF_NOISE_LIMIT * sqrt(variance(change.before) + variance(change.after));
}

double opf_change_strength(OpfChange change)
{
  if (opf_change_is_noise(change))
    return 0;
  return opf_change_amount(change) / fmax(fabs(change.before.weight), fabs(change.after.weight));
}
