/* A distribution of times as bars of logarithmic height, under a line with its figures.
 *
 * Signals:
 *   "chosen" (guint64 end)   the user has clicked the bar whose times are below `end` */
#pragma once

#include <gtk/gtk.h>

#include "query/timing/latency.h"

#define OPF_TYPE_HISTOGRAM (opf_histogram_get_type())
G_DECLARE_FINAL_TYPE(OpfHistogram, opf_histogram, OPF, HISTOGRAM, GtkBox)

OpfHistogram *opf_histogram_new(OpfTimingKind kind);

/* It hides itself for NULL or an empty distribution. Bars from `least_outlier` on stand out, and
 * can be clicked. */
void opf_histogram_set(OpfHistogram *self, const OpfDistribution *times, guint64 least_outlier);
