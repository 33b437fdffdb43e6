/* Whether a change between two runs is more than the luck of sampling. */
#pragma once

#include "query/filter/filter.h"

/* One cost in the two profiles of a comparison. */
typedef struct {
  OpfCost before, after;
  double variance; /* of the difference between their weights */
} OpfChange;

static inline double opf_change_amount(OpfChange change)
{
  return change.after.weight - change.before.weight;
}

/* Whether an event's counts are numbers of samples. Some formats come summed up, and no longer tell
 * how many samples went into them. */
gboolean opf_event_counts_samples(const OpfProfile *profile, OpfEventId event);

/* How much a cost under this filter would vary between runs, taking its samples for independent
 * draws; 0 if their number is not known. */
double opf_cost_variance(const OpfFilter *filter, OpfCost cost);

/* So many standard errors tell a real difference from noise, 19 times in 20. */
#define OPF_NOISE_LIMIT 2

/* Whether the change is within that limit. It knows nothing of what else differs between runs,
 * such as the machine's load. */
gboolean opf_change_is_noise(OpfChange change);

/* The change as a share of the larger weight: -1 if all is gone, 1 if all is new, 0 for noise. */
double opf_change_strength(OpfChange change);
