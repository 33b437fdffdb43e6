/* The runs of a profile as repeats of one measurement. Each run is a repeat, but the ranks of an
 * MPI job are one together. */
#pragma once

#include "model/profile.h"

typedef struct {
  double elapsed; /* less pauses */
  double user, system;
  double preempted; /* 0 unless waits were recorded */
} OpfRepeatTimes;

typedef struct {
  guint length;          /* at least 1 */
  guint32 *of_run;       /* each run's repeat, or OPF_NONE for a part of one, which is left out */
  OpfRepeatTimes *times; /* by repeat */
  gboolean has_ranks;
  OpfRunId failed;   /* the first run that failed, or OPF_NONE */
  gboolean is_whole; /* all ran a command to its end */
  gboolean is_cut;   /* of some, opf_run_is_cut() holds */
} OpfRepeats;

OpfRepeats *opf_repeats_new(const OpfProfile *profile);
void opf_repeats_free(OpfRepeats *repeats);

/* The mean of the repeats' times. */
OpfRepeatTimes opf_repeats_mean(const OpfRepeats *repeats);

/* The repeat of a thread's samples, or OPF_NONE if they are left out. Samples that tell of no run
 * count for the first. */
guint32 opf_repeat_of_thread(const OpfRepeats *repeats, const OpfProfile *profile,
                             OpfThreadId thread);

/* Whether the command was ended by a signal or with a status other than 0. */
gboolean opf_run_failed(const OpfRun *run);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfRepeats, opf_repeats_free)
