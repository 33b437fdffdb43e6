/* Sums up allocations by site, which is a thread and a stack, and writes the five events and the
 * pictures of the heap. It writes at intervals, so a profile grows with its sites and slowly with
 * time, but not with the number of allocations. Times are on the profile's clock. */
#pragma once

#include "model/builder.h"

typedef struct OpfHeapTally OpfHeapTally;
typedef guint32 OpfSiteId;

/* Adds the events. The builder must outlive the tally. */
OpfHeapTally *opf_heap_tally_new(OpfBuilder *builder, OpfEventFlags flags);
void opf_heap_tally_free(OpfHeapTally *tally);

/* Raises the events' period, which is 1 for as long as every allocation is recorded. */
void opf_heap_tally_set_period(OpfHeapTally *tally, guint64 period);

/* `stack` may be OPF_NONE. */
OpfSiteId opf_heap_tally_site(OpfHeapTally *tally, OpfThreadId thread, OpfStackId stack);

/* Sets the time of the calls that follow, and writes what is due. Time never goes back. */
void opf_heap_tally_advance(OpfHeapTally *tally, guint64 time);

/* When the present interval began. */
guint64 opf_heap_tally_interval(const OpfHeapTally *tally);

/* A sample that stands for `bytes` in `n_blocks`. */
void opf_heap_tally_allocation(OpfHeapTally *tally, OpfSiteId id, guint64 bytes, double n_blocks);
void opf_heap_tally_temporary(OpfHeapTally *tally, OpfSiteId id, double n_blocks);

/* Changes what is live at a site, and the number of samples behind that. */
void opf_heap_tally_change(OpfHeapTally *tally, OpfSiteId id, gint64 bytes, int n_samples);

void opf_heap_tally_leak(OpfHeapTally *tally, OpfSiteId site, guint64 time, guint64 bytes,
                         guint32 n_samples);

/* Writes the last interval, and the peak. */
void opf_heap_tally_finish(OpfHeapTally *tally);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfHeapTally, opf_heap_tally_free)
