/* Sums up a profile's counters: scaled, averaged over its runs, and with the ratios between them.
 * The command line, the Counters page and comparisons all show these figures. */
#pragma once

#include "model/profile.h"

/* `stddev` is the sample standard deviation between runs, and 0 for a single run. */
typedef struct {
  double mean, stddev;
} OpfSpread;

typedef enum {
  OPF_COUNTER_COUNTED,
  OPF_COUNTER_NOT_SUPPORTED, /* it could not be opened */
  OPF_COUNTER_NOT_COUNTED,   /* it was open and never got its turn */
} OpfCounterState;

typedef struct {
  const char *name;
  const char *unit;
  OpfCounterState state;
  const char *problem; /* a message on why it has no value, or "" */
  OpfSpread value;     /* scaled up to the whole time */
  double counted;      /* the share of the time, 0 to 1, in which it was really counting */
} OpfCounterFigure;

/* A ratio such as instructions per cycle. */
typedef struct {
  const char *key;   /* for scripts, such as "ipc" */
  guint counter;     /* the index of the figure that it is about */
  gboolean is_share; /* `value` is from 0 to 1, and people see a percentage */
  double value;
} OpfMetric;

/* The figures of everything, of one thread or of one CPU. */
typedef struct {
  const OpfThread *thread; /* NULL unless it is a thread's */
  guint32 cpu;             /* OPF_NO_CPU unless it is a CPU's */
  GArray *figures;         /* OpfCounterFigure, in the same order in every scope */
  GArray *metrics;         /* OpfMetric */
} OpfCounterScope;

/* Its strings are the profile's, which it keeps alive. */
typedef struct {
  OpfProfile *profile;
  guint n_runs;
  OpfRunId cut_run; /* the last of several if it was cut short, and so left out; else OPF_NONE */
  OpfSpread elapsed, user, system; /* nanoseconds */
  double paused;                   /* of `elapsed`; the times include it, and the counters do not */
  gboolean has_cpu_times;          /* `user` and `system` are known */
  OpfCounterScope total;
  GArray *threads; /* OpfCounterScope; the nth thread of a name stands for those of all runs */
  GArray *cpus;    /* OpfCounterScope, by number */
} OpfCounterSummary;

/* The last of several runs if it was cut short, else OPF_NONE. */
OpfRunId opf_find_cut_run(const OpfProfile *profile);

/* Never NULL: a profile without counters has no figures. Any thread may call it. */
OpfCounterSummary *opf_counter_summary_new(const OpfProfile *profile);
void opf_counter_summary_free(OpfCounterSummary *summary);

/* The scope's metric with this key, or NULL. It stays the scope's. */
const OpfMetric *opf_counter_scope_metric(const OpfCounterScope *scope, const char *key);

/* The names for programs, such as "not counted", by OpfCounterState. */
extern const char *const opf_counter_state_names[];

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCounterSummary, opf_counter_summary_free)
