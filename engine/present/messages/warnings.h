/* The warnings about a profile: those that it stores, and those that follow from its data. */
#pragma once

#include "model/profile.h"

#define OPF_WARNING_PROGRAM_FAILED "program-failed"
#define OPF_WARNING_FEW_SAMPLES "few-samples"
#define OPF_WARNING_LOST_SAMPLES "lost-samples"
#define OPF_WARNING_THROTTLED "throttled"
#define OPF_WARNING_TRUNCATED_STACKS "truncated-stacks"
#define OPF_WARNING_MISSING_SYMBOLS "missing-symbols"
#define OPF_WARNING_MISSING_LINES "missing-lines"
#define OPF_WARNING_SOURCE_CHANGED "source-changed"
#define OPF_WARNING_KERNEL_NOT_SAMPLED "kernel-not-sampled"
#define OPF_WARNING_SHORT_THREADS "short-threads"
#define OPF_WARNING_ESTIMATE "estimate"

/* The message and the remedy are translated sentences in plain text. */
typedef struct {
  char *code;
  char *message;
  char *remedy;        /* "" if there is none, or if the message has it */
  const char *subject; /* the path, event or program that it is about, or ""; stays the profile's */
  gboolean is_beyond_settings; /* the setting that helps with others of its code does not */
  gboolean is_grave;           /* the shares are in doubt, and not only names, lines or callers */
} OpfShownWarning;

typedef struct {
  GArray *list; /* of OpfShownWarning, the gravest first */
  guint64 lost_samples;
  guint64 truncated_stacks;    /* samples, of all events */
  guint64 resolving_frequency; /* the rate that OPF_WARNING_SHORT_THREADS advises */
  double unsampled_share;      /* of the CPU time, where that warning is given */
  gboolean kernel_dominates;   /* time in it without stacks is most of the run */
} OpfWarnings;

/* Whether a lab's program has said that its result is wrong. */
gboolean opf_profile_has_wrong_answer(const OpfProfile *profile);

/* Reads every sample, so keep it off the main thread. */
OpfWarnings *opf_warnings_new(const OpfProfile *profile);
void opf_warnings_free(OpfWarnings *warnings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfWarnings, opf_warnings_free)
