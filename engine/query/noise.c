#include "query/noise.h"

#include <math.h>

#define STANDARD_ERRORS 2

/* A count of n samples varies by the root of n, and each has the mean weight. */
static double variance(OpfCost cost)
{
  return cost.samples > 0 ? cost.weight * cost.weight / cost.samples : 0;
}

gboolean opf_change_is_noise(OpfChange change)
{
  return fabs(change.after.weight - change.before.weight) <=
         STANDARD_ERRORS * sqrt(variance(change.before) + variance(change.after));
}

double opf_change_strength(OpfChange change)
{
  if (opf_change_is_noise(change))
    return 0;
  return (change.after.weight - change.before.weight) /
         fmax(fabs(change.before.weight), fabs(change.after.weight));
}
