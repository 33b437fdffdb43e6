/* A histogram of one thread's times, and the longest of them. Its size does not grow with their
 * number. It is kept in a builder's timings and spans, whose rows it replaces as it changes. */
#pragma once

#include "model/builder.h"

typedef struct OpfTimeTally OpfTimeTally;

/* `builder` must outlive it. `kind` is OPF_TIMING_PERIOD or OPF_TIMING_WAKEUP. */
OpfTimeTally *opf_time_tally_new(OpfBuilder *builder, OpfThreadId thread, OpfTimingKind kind);
void opf_time_tally_free(OpfTimeTally *tally);

void opf_time_tally_add(OpfTimeTally *tally, guint64 length);

/* Counts a waking by `name`. */
void opf_time_tally_add_waker(OpfTimeTally *tally, const char *name);

/* Whether opf_time_tally_add_outlier() would keep one of this length. */
gboolean opf_time_tally_wants_outlier(const OpfTimeTally *tally, guint64 length);

/* Copies the texts, which may be NULL. */
void opf_time_tally_add_outlier(OpfTimeTally *tally, guint64 start, guint64 end, const char *name,
                                const char *detail);

/* Brings the builder up to date. */
void opf_time_tally_flush(OpfTimeTally *tally);
