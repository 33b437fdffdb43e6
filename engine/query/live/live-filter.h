/* Filters for a profile that is still growing. The findings, the tree for drawing, the callers and
 * the costs of sites of such a filter visit only the samples that are new or recent. */
#pragma once

#include "query/filter/filter.h"

/* It is an ordinary filter, of shortened stacks where that pays, if the profile has allocations or
 * the query has transforms or chooses a time. */
OpfFilter *opf_filter_new_live(OpfMemo *memo, const OpfProfile *profile, const OpfQuery *query,
                               GCancellable *cancellable, GError **error);

/* Another query of the same profile. The result is live if `filter` is. */
OpfFilter *opf_filter_new_like(const OpfFilter *filter, const OpfQuery *query,
                               GCancellable *cancellable, GError **error);
