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
