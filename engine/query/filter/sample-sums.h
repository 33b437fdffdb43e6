/* Adds up samples by their stacks. Private to engine/query/filter. */
#pragma once

#include "query/filter/filter.h"

/* Sums the source's samples of the filter's threads and CPUs, in the event's own unit. `sums` is by
 * stack plus one, and starts as zeros. */
gboolean opf_sum_by_stack(const OpfFilter *filter, const OpfSource *source, OpfCost *sums,
                          GCancellable *cancellable, GError **error);
