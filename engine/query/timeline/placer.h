/* Gives one thread's samples their places in time. Private to the time chart.
 *
 * A sample or a long wait takes the time just before its moment, back to the previous one at most.
 * Short waits and unsampled CPU time are recorded as sums, so they fill the latest time that is
 * still free. That is why the placer works backward. */
#pragma once

#include "query/timeline/slices.h"

typedef struct {
  OpfSlice slice; /* its `end` is the sample's moment */
  guint64 length;
} OpfClaim;

/* Zero it, and then set `floor`. */
typedef struct {
  guint64 floor;  /* nothing is placed before it */
  GArray *slices; /* latest first */
  guint64 cursor; /* all the time from here on is placed */
  OpfClaim fixed; /* the earliest claim with an exact moment, which is not yet placed */
  GQueue floating;
} OpfPlacer;

/* Takes claims from the latest to the earliest. Those with `is_moved` fill free time. */
void opf_placer_add(OpfPlacer *placer, OpfClaim claim);

/* Moves the result into `slices`, without an index. Time that nothing took is OPF_SLICE_GAP. */
void opf_placer_finish(OpfPlacer *placer, OpfSlices *slices);
