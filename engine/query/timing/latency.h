/* How regularly periodic threads ran. Times are nanoseconds. */
#pragma once

#include "query/timing/stalls.h"

/* A time in it is the largest of its bin, so only `max` is exact. */
typedef struct {
  GPtrArray *bins; /* of the profile's OpfTiming, the shortest first */
  double count;    /* 0 if nothing was measured */
  guint64 min, median, p99, max;
} OpfDistribution;

typedef struct {
  const OpfSpan *span;        /* OPF_SPAN_LONG_PERIOD or OPF_SPAN_LATE_WAKEUP */
  const OpfStallCause *cause; /* of a long period, or NULL */
  const OpfSpan *wakeup;      /* itself, or the late wake-up that made the period long; or NULL */
} OpfOutlier;

typedef struct {
  OpfThreadId thread;
  OpfDistribution period, wakeup;
  GPtrArray *wakers; /* of the profile's OpfTiming, the most frequent first */
  GArray *outliers;  /* of OpfOutlier: long periods and then late wake-ups, the worst first */
} OpfPeriodicThread;

typedef struct {
  OpfFilter *filter;
  OpfStalls *long_periods;
  OpfPeriodicThread *threads; /* the one with most periods first */
  guint32 n_threads;
} OpfLatency;

/* Those of the filter's threads that are periodic. Its other parts make no difference. */
OpfLatency *opf_latency_new(const OpfFilter *filter, GCancellable *cancellable, GError **error);
void opf_latency_unref(OpfLatency *latency);

/* Whether a thread was periodic for so much of the profile that it is worth showing unasked. */
gboolean opf_profile_has_notable_latency(const OpfProfile *profile);

/* The time that `share` of them do not exceed, for a distribution that is not empty. */
guint64 opf_distribution_quantile(const OpfDistribution *distribution, double share);

/* A distribution in bars of one round width. */
typedef struct {
  guint64 start, width;
  double *counts;
  guint n_bars;
  double highest;
} OpfBars;

/* About `wanted` bars, or fewer, for a distribution that is not empty. */
OpfBars opf_bars_of(const OpfDistribution *distribution, guint wanted);
void opf_bars_clear(OpfBars *bars);

/* From 0 to 1, on a logarithmic scale, so that a single outlier shows. */
double opf_bars_height(const OpfBars *bars, double count);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfBars, opf_bars_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfLatency, opf_latency_unref)
