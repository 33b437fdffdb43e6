/* Shares each moment of a run's wall-clock time among the threads that explain it. Threads that
 * work come first. A wait gets only what they leave, and a wait for another thread, such as a join,
 * only what that one leaves. */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  const OpfSource *source;
  gsize index;
  double weight;    /* the thread's time, in nanoseconds */
  double explained; /* the wall-clock time that falls to it */
} OpfBlamedSample;

typedef void (*OpfBlameFunc)(const OpfBlamedSample *sample, gpointer data);

/* Calls `visit` for each sample that passes a filter of the wall clock. Takes two passes over the
 * samples. */
gboolean opf_blame_samples(const OpfFilter *filter, const OpfAccountParts *parts,
                           OpfBlameFunc visit, gpointer data, GCancellable *cancellable,
                           GError **error);

/* The same for one snapshot after another, of a live filter. Samples are settled as in
 * query/live/running.h: each is visited once as that, and as a recent one until then. */
typedef struct OpfRunningBlame OpfRunningBlame;

OpfRunningBlame *opf_running_blame_new(void);
void opf_running_blame_free(OpfRunningBlame *blame);

/* Sets the time before which samples are settled now. Returns FALSE, and is of no further use, if
 * those that were settled earlier would now explain more or less. The caller must see to it that
 * their stacks and threads are unchanged. `filter` must outlive the two calls that follow. It is of
 * no use either once it has been cancelled. */
gboolean opf_running_blame_update(OpfRunningBlame *blame, const OpfFilter *filter, guint64 *until,
                                  GCancellable *cancellable);
void opf_running_blame_settle(OpfRunningBlame *blame, OpfBlameFunc visit, gpointer data,
                              GCancellable *cancellable);
void opf_running_blame_visit_recent(OpfRunningBlame *blame, OpfBlameFunc visit, gpointer data);

/* Whether two versions of a thread's row lead to the same blame. */
gboolean opf_blames_alike(const OpfThread *first, const OpfThread *second);
