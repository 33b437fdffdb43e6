/* Counters as people read them, in their locale. Results are plain text that the caller frees. */
#pragma once

#include "events/counters.h"

/* "12,345", "1.94 s", or "not supported". Counts are written out, as people compare them. */
char *opf_counter_figure_text(const OpfCounterFigure *figure);

/* "± 1.2%", the standard deviation as a share of the mean, or "" without a mean. */
char *opf_spread_text(OpfSpread spread);

typedef struct {
  const char *title, *explanation; /* static */
} OpfMetricWords;

OpfMetricWords opf_metric_words(const OpfMetric *metric);

/* "1.52", or "3.1%" for a share. */
char *opf_metric_text(const OpfMetric *metric);

/* Why a figure is missing or is an estimate, as a clause; "" for an exact one. */
char *opf_counter_figure_warning(const OpfCounterFigure *figure);

/* "worker (4121)" or "CPU 3", for a thread's scope or a CPU's. */
char *opf_counter_scope_title(const OpfCounterScope *scope);

/* "Mean of 5 runs, ± their standard deviation", or "One run". */
char *opf_counter_summary_runs_text(const OpfCounterSummary *summary);
