/* A cost before and after, and how much of a cost is the luck of sampling. */
#pragma once

#include "query/filter/filter.h"

/* One cost in the two profiles of a comparison. Weights are those of a mean run. */
typedef struct {
  OpfCost before, after;
  gboolean is_real; /* beyond noise */
} OpfChange;

static inline double opf_change_amount(OpfChange change)
{
  return change.after.weight - change.before.weight;
}

/* Whether an event's counts are numbers of samples. Some formats come summed up, and no longer tell
 * how many samples went into them. */
gboolean opf_event_counts_samples(const OpfProfile *profile, OpfEventId event);

/* The weight of one sample in one run, if the filter's weights are the means of `n_runs`. A cost
 * of n such samples varies by the root of n. */
double opf_sample_weight(const OpfFilter *filter, guint n_runs);

/* The change as a share of the larger weight: -1 if all is gone, 1 if all is new, 0 for noise. */
double opf_change_strength(OpfChange change);

/* Whether `part` has a fair share in a change that is beyond noise. Then it is no noise either, so
 * that graphs, columns and rows agree. */
gboolean opf_change_follows(OpfChange part, OpfChange whole);
