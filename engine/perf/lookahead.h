/* Lets several threads unwind for one session. Records wait here for a moment, while scouts unwind
 * the newest samples. The session's thread takes the oldest, and never waits: it unwinds whatever
 * no scout has finished. So a profile does not depend on the number of threads. */
#pragma once

#include "perf/session.h"

typedef struct OpfLookahead OpfLookahead;

/* `visit` gets each record in its turn, on the thread that adds them, and passes it to `session`.
 * The bytes of `lasting` stay valid until the lookahead is freed; any others are copied. It begins
 * with one thread, the caller's own, and then holds nothing back. */
OpfLookahead *opf_lookahead_new(OpfPerfSession *session, OpfCursor lasting,
                                void (*visit)(const OpfPerfRecord *record, gpointer data),
                                gpointer data);

/* Records that still wait are dropped. The session must outlive it. */
void opf_lookahead_free(OpfLookahead *lookahead);

/* How many threads should unwind, the caller's included. A thread starts when it first has work.
 * Returns the number that holds, which OPFLAME_UNWINDERS may force. */
guint opf_lookahead_set_threads(OpfLookahead *lookahead, guint n_threads);

/* The most records that wait. */
guint opf_lookahead_depth(const OpfLookahead *lookahead);

void opf_lookahead_add(OpfLookahead *lookahead, const OpfPerfRecord *record);

/* Visits all records that wait. */
void opf_lookahead_flush(OpfLookahead *lookahead);

/* The nanoseconds for which the other threads have worked so far. */
guint64 opf_lookahead_helped_time(OpfLookahead *lookahead);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfLookahead, opf_lookahead_free)
