/* The time that a choice of spans covers. A span with a thread covers that thread, one with only a
 * process covers all of its threads, and one with neither covers everything. */
#pragma once

#include "query/filter/query.h"

/* Immutable and reference counted. */
typedef struct OpfSpanCover OpfSpanCover;

/* Of the query's `inside`. `earlier` must be NULL, or of a snapshot that this one has grown from.
 * If it has the same choice, only the new spans are read. */
OpfSpanCover *opf_span_cover_new_after(const OpfSpanCover *earlier, const OpfProfile *profile,
                                       const OpfQuery *query);
OpfSpanCover *opf_span_cover_ref(const OpfSpanCover *cover);
void opf_span_cover_unref(OpfSpanCover *cover);

/* A span is known only when it has ended. This is how long a live filter should wait for one to
 * turn up around a sample. It is 0 for NULL. */
guint64 opf_span_cover_delay(const OpfSpanCover *cover);

/* The time up to which an earlier snapshot was covered in just the same way. */
guint64 opf_span_cover_same_until(const OpfSpanCover *cover, const OpfProfile *earlier);

/* In these `thread` may be OPF_NONE. As a sample is timed at the end of what it stands for, a span
 * holds its end but not its start. */
gboolean opf_span_cover_holds(const OpfSpanCover *cover, OpfThreadId thread, guint64 time);

/* How much of the time between two moments is covered. */
guint64 opf_span_cover_length(const OpfSpanCover *cover, OpfThreadId thread, guint64 from,
                              guint64 to);

/* The last covered moment up to `time`, or 0. */
guint64 opf_span_cover_last(const OpfSpanCover *cover, OpfThreadId thread, guint64 time);
