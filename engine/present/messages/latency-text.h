/* Periodic threads in words. Text that holds a name from the profile may have control characters.
 * The caller frees. */
#pragma once

#include "query/timing/latency.h"

/* "audio (1234), every 1.00 ms". */
char *opf_periodic_thread_title(const OpfProfile *profile, const OpfPeriodicThread *thread);

/* "Period: median 1.00 ms, 99% within 1.09 ms, worst 4.10 ms". `kind` is not that of wakers. */
char *opf_distribution_text(const OpfDistribution *distribution, OpfTimingKind kind);

/* "Woken by an interrupt 98.0%, “mixer” 2.0%", or NULL if that is not known. */
char *opf_wakers_text(const OpfPeriodicThread *thread);

/* "Waits for a lock in mix, audio.c:40", "Woken by an interrupt while “make” ran". */
char *opf_outlier_text(const OpfProfile *profile, const OpfOutlier *outlier);

/* The edge before a bar, with as many digits as tell it from the next: "1.005 ms". */
char *opf_bar_edge_text(const OpfBars *bars, guint bar);
