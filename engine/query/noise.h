/* Whether a change between two runs is more than the luck of sampling. */
#pragma once

#include "query/filter.h"

/* One cost in the two profiles of a comparison. */
typedef struct {
  OpfCost before, after;
} OpfChange;

/* Whether the change is under two standard errors, taking samples for independent draws. It knows
 * nothing of what else differs between runs, such as the machine's load. */
gboolean opf_change_is_noise(OpfChange change);

/* The change as a share of the larger weight: -1 if all is gone, 1 if all is new, 0 for noise. */
double opf_change_strength(OpfChange change);
