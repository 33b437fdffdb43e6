/* How whole runs changed: their times and their counters. */
#pragma once

#include "query/compare/repeats.h"

typedef enum {
  OPF_FIGURE_SAMPLED, /* all samples that pass the filter */
  OPF_FIGURE_ELAPSED,
  OPF_FIGURE_USER,
  OPF_FIGURE_SYSTEM,
  OPF_FIGURE_COUNTER,
} OpfFigureKind;

typedef enum {
  OPF_VERDICT_REAL,
  OPF_VERDICT_NOISE,
  OPF_VERDICT_BUSY,   /* it is down to waiting longer for a CPU */
  OPF_VERDICT_UNFAIR, /* the runs did not do the same work: see OpfUnfairness */
} OpfVerdict;

/* The means of the runs on each side. Its strings are static, or belong to the later profile. */
typedef struct {
  OpfFigureKind kind;
  const char *name; /* for programs: an event, a counter, "elapsed", "user" or "system" */
  const char *unit;
  double before, after;
  OpfVerdict verdict;
} OpfFigureChange;

/* Why less time does not mean a faster program. */
typedef enum {
  OPF_FAIR,
  OPF_UNFAIR_BEFORE_FAILED,
  OPF_UNFAIR_AFTER_FAILED,
  OPF_UNFAIR_STOPPED, /* and after different times */
} OpfUnfairness;

/* How often a figure may pass for a change when there is none: the one that leads, and each other.
 */
#define OPF_LEAD_RISK 0.012
#define OPF_FIGURE_RISK 0.002

OpfUnfairness opf_find_unfairness(const OpfRepeats *before, const OpfRepeats *after);

/* The change in elapsed time. It needs no samples, so the summaries of captures will do. */
OpfFigureChange opf_compare_elapsed(const OpfRepeats *before, const OpfRepeats *after);

/* These append OpfFigureChange items, for what both sides have. */
void opf_add_time_figures(GArray *figures, const OpfRepeats *before, const OpfRepeats *after);
void opf_add_counter_figures(GArray *figures, const OpfProfile *const profiles[2],
                             const OpfRepeats *const repeats[2], gboolean differ_in_kernel);

/* The heap's chief measures, if both runs have them, but for the event that is compared anyway. */
void opf_add_heap_figures(GArray *figures, const OpfProfile *const profiles[2],
                          const OpfRepeats *const repeats[2], const char *shown_event);
