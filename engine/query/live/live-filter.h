/* Filters for a profile that is still growing. The findings, the tree for drawing, the tables of
 * costs, the callers and the costs of sites of such a filter visit only the samples that are new or
 * recent. */
#pragma once

#include "query/filter/filter.h"

/* Use one memo for all snapshots of a profile. */
OpfFilter *opf_filter_new_live(OpfMemo *memo, const OpfProfile *profile, const OpfQuery *query,
                               GCancellable *cancellable, GError **error);

/* Another query of the same profile. The result is live if `filter` is. */
OpfFilter *opf_filter_new_like(const OpfFilter *filter, const OpfQuery *query,
                               GCancellable *cancellable, GError **error);

/* The same, with the query of `filter` asked of another event. */
OpfFilter *opf_filter_new_for_event(const OpfFilter *filter, const char *event,
                                    GCancellable *cancellable, GError **error);

/* It lets all of the same profile through, and remembers what `filter` remembers. It is unweighed,
 * which is enough to find stalls and latencies. */
OpfFilter *opf_filter_new_for_spans(const OpfFilter *filter);

/* An ordinary filter with the same query, of opf_profile_latest_part(). It begins before `time` if
 * a stall does, up to twice as far back, so that the stall has its true cause. */
OpfFilter *opf_filter_new_since(const OpfFilter *filter, guint64 time, GCancellable *cancellable,
                                GError **error);
