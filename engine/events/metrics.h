/* The ratios between counters that say more than the counts do. */
#pragma once

#include "events/counters.h"

/* An array of OpfMetric for an array of OpfCounterFigure. `elapsed` is in nanoseconds, or 0 if
 * CPU time should not be held against it. */
GArray *opf_metrics_derive(const GArray *figures, double elapsed);
