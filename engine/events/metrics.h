/* The ratios between counters that say more than the counts do. */
#pragma once

#include "events/counters.h"

/* An array of OpfMetric for an array of OpfCounterFigure. `elapsed` is in nanoseconds, or 0 if
 * CPU time should not be held against it.
 * `without_kernel` says that events without a modifier were counted in user code alone. */
GArray *opf_metrics_derive(const GArray *figures, double elapsed, gboolean without_kernel);
