/* Sums up allocations by site, which is a thread and a stack, and writes the five events and the
 * pictures of the heap. It writes at intervals, so a profile grows with its sites and slowly with
 * time, but not with the number of allocations. Times are on the profile's clock. */
#pragma once

#include "model/builder.h"

typedef struct OpfTally OpfTally;
typedef guint32 OpfSiteId;

/* Adds the events. The builder must outlive the tally. */
OpfTally *opf_tally_new(OpfBuilder *builder, OpfEventFlags flags);
void opf_tally_free(OpfTally *tally);

/* Raises the events' period, which is 1 for as long as every allocation is recorded. */
void opf_tally_set_period(OpfTally *tally, guint64 period);

/* `stack` may be OPF_NONE. */
OpfSiteId opf_tally_site(OpfTally *tally, OpfThreadId thread, OpfStackId stack);

/* Sets the time of the calls that follow, and writes what is due. Time never goes back. */
void opf_tally_advance(OpfTally *tally, guint64 time);

/* When the present interval began. */
guint64 opf_tally_interval(const OpfTally *tally);

/* A sample that stands for `bytes` in `n_blocks`. */
void opf_tally_allocation(OpfTally *tally, OpfSiteId site, guint64 bytes, double n_blocks);
void opf_tally_temporary(OpfTally *tally, OpfSiteId site, double n_blocks);

/* Changes what is live at a site, and the number of samples behind that. */
void opf_tally_change(OpfTally *tally, OpfSiteId site, gint64 bytes, int n_samples);

void opf_tally_leak(OpfTally *tally, OpfSiteId site, guint64 time, guint64 bytes,
                    guint32 n_samples);

/* Writes the last interval, and the peak. */
void opf_tally_finish(OpfTally *tally);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfTally, opf_tally_free)
