/* Cuts each thread's time into slices. Private to the time chart. */
#pragma once

#include "query/timeline/time-chart.h"

/* The OpfChartLane of each thread that has something to show, in the order of their ids and
 * without `depth`. The tree is top-down and not separated. NULL if the work was cancelled. */
GArray *opf_slice_threads(const OpfTree *tree, GCancellable *cancellable, GError **error);
