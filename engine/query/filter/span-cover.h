/* The time that a choice of spans covers. A span with a thread covers that thread, one with only a
 * process covers all of its threads, and one with neither covers everything. */
#pragma once

#include "query/filter/query.h"

typedef struct OpfSpanCover OpfSpanCover;

/* The profile must outlive the result. */
OpfSpanCover *opf_span_cover_new(const OpfProfile *profile, const OpfSpanChoice *choice);
void opf_span_cover_free(OpfSpanCover *cover);

/* In these `thread` may be OPF_NONE. As a sample is timed at the end of what it stands for, a span
 * holds its end but not its start. */
gboolean opf_span_cover_holds(const OpfSpanCover *cover, OpfThreadId thread, guint64 time);

/* How much of the time between two moments is covered. */
guint64 opf_span_cover_length(const OpfSpanCover *cover, OpfThreadId thread, guint64 from,
                              guint64 to);

/* The last covered moment up to `time`, or 0. */
guint64 opf_span_cover_last(const OpfSpanCover *cover, OpfThreadId thread, guint64 time);
