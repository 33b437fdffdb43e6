/* A profile: immutable, reference counted, and readable from any thread. model/builder.h makes
 * one. Every reference in it is valid, whatever file it came from. */
#pragma once

#include <glib-object.h>

#include "model/samples.h"

typedef struct {
  const OpfRun *runs;
  const OpfEvent *events;
  const OpfModule *modules;
  const OpfFile *files;
  const OpfFunction *functions;
  const OpfLocation *locations;
  const OpfFrame *frames;
  const OpfStack *stacks;
  const OpfProcess *processes;
  const OpfThread *threads;
  const OpfCode *code;
  const OpfCodeLine *code_lines;
  const OpfArc *arcs;
  const OpfCounter *counters;
  const OpfLoad *loads;
  const OpfWarning *warnings;
  const OpfLabel *labels;
  const OpfSpan *spans;
  const OpfCause *causes;
  const OpfSeries *series;
  const OpfReading *readings;
  const OpfHolding *holdings;
  const OpfTiming *timings;
  guint32 n_runs, n_events, n_modules, n_files, n_functions, n_locations, n_frames, n_stacks,
      n_processes, n_threads, n_code, n_code_lines, n_arcs, n_counters, n_loads, n_warnings,
      n_labels, n_spans, n_causes, n_series, n_readings, n_holdings, n_timings;

  const OpfSamples *samples; /* one for each event */
  guint64 start, end;        /* span all runs and samples; people see times from `start` */
  guint32 n_cpus;            /* above every CPU that has a sample */
} OpfProfile;

OpfProfile *opf_profile_ref(const OpfProfile *profile);
void opf_profile_unref(OpfProfile *profile);

/* The first event with samples, else the first event, else OPF_NONE. It is off-cpu only if there is
 * no other. */
OpfEventId opf_profile_default_event(const OpfProfile *profile);

/* How long a run took, and for how much of that its recording was paused, in nanoseconds. OPF_NONE
 * stands for all runs together. */
guint64 opf_profile_elapsed_time(const OpfProfile *profile, OpfRunId run);
guint64 opf_profile_paused_time(const OpfProfile *profile, OpfRunId run);

/* The spans of one kind, in the order of their table. Past the last one it returns NULL. */
const OpfSpan *opf_profile_span(const OpfProfile *profile, OpfSpanKind kind, guint32 n);
guint32 opf_profile_count_spans(const OpfProfile *profile, OpfSpanKind kind);

/* Declares `span`, and goes through those spans. */
#define OPF_FOR_EACH_SPAN(span, profile, kind)                                                     \
  for (guint32 span##_n = 0, span##_goes_on = TRUE; span##_goes_on; span##_goes_on = FALSE)        \
    for (const OpfSpan *(span); ((span) = opf_profile_span(profile, kind, span##_n)); span##_n++)

/* Whether the recording ended while the program was at work: it was stopped, it broke off, or it
 * has not ended yet. */
gboolean opf_run_is_cut(const OpfRun *run);

gboolean opf_profile_has_warning(const OpfProfile *profile, const char *code);

/* Whether it holds only the start of a large capture. Its warning "partly-read" says so. */
gboolean opf_profile_is_partly_read(const OpfProfile *profile);

/* The user's title and notes; both are "" if there are none. */
OpfLabel opf_profile_label(const OpfProfile *profile);

/* The location in the function that holds the frame's machine code. */
const OpfLocation *opf_profile_outer_location(const OpfProfile *profile, OpfFrameId frame);

/* Returns a profile that shares all else with this one, in which `module` is own code or not. */
OpfProfile *opf_profile_with_own_code(const OpfProfile *profile, OpfModuleId module, gboolean own);

/* Returns whether to keep a sample. It may change anything in it but its time. */
typedef gboolean (*OpfSampleEdit)(OpfEventId event, OpfSample *sample, gconstpointer data);

/* Returns a profile that shares this one's tables, and has the samples that `edit` leaves. */
OpfProfile *opf_profile_with_samples(const OpfProfile *profile, OpfSampleEdit edit,
                                     gconstpointer data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfProfile, opf_profile_unref)
