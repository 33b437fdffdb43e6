/* Judges a student's run of a lab against its goal. */
#pragma once

#include "model/profile.h"

/* What a goal can measure, besides the total of any event. */
#define OPF_MEASURE_CPU_TIME "cpu-time"
#define OPF_MEASURE_ELAPSED "elapsed"
#define OPF_MEASURE_STALLS "stalls" /* their time, without those that lacked a CPU */
#define OPF_MEASURE_JITTER "jitter" /* the width of the middle half of a thread's periods */
/* How long after its schedule the program ended, without the time for which it lacked a CPU. */
#define OPF_MEASURE_LATENESS "lateness"

/* The strings stay the caller's. */
typedef struct {
  const char *measure;
  double gain;                 /* how many times smaller that must become; 0 for no goal */
  guint32 wrong_answer_status; /* with which the program ends if its result is wrong, or 0 */
  /* The nanoseconds that a run takes if it keeps time, or 0. With it, lateness stands in for jitter
   * where other programs have made that. */
  double schedule;
} OpfLabGoal;

typedef enum {
  OPF_LAB_MEASURED, /* there is nothing to hold the run against */
  OPF_LAB_FAILED,   /* or stopped */
  OPF_LAB_WRONG,
  OPF_LAB_UNCHANGED,
  OPF_LAB_SHORT_OF_GOAL,
  OPF_LAB_REACHED,
  OPF_N_LAB_OUTCOMES,
} OpfLabOutcome;

/* For programs, such as "wrong-answer". */
extern const char *const opf_lab_outcome_names[OPF_N_LAB_OUTCOMES];

/* Its strings are interned. The figures are those of a mean run, and NAN where unknown. */
typedef struct {
  OpfLabOutcome outcome;
  const char *measure, *unit;
  double before, after, goal;
} OpfLabResult;

/* `baseline` may be NULL. A simulated run is measured by the event that it opens on. It may read
 * every sample, so keep it off the main thread. */
OpfLabResult opf_lab_judge(const OpfLabGoal *goal, const OpfProfile *baseline,
                           const OpfProfile *profile);
