/* The statistical test behind every comparison: could two means differ this much by chance? */
#pragma once

#include <glib.h>

/* What the runs on one side of a comparison measured. */
typedef struct {
  guint n_runs;
  double mean;
  double squares;  /* of the runs' distances from the mean, summed; NAN if only that is known */
  double sampling; /* the variance that sampling and rounding give to one run */
  double spread;   /* how far runs are assumed to vary beyond that, as a standard deviation */
  double drift;    /* the same for whole series of runs, however long they are */
} OpfMeasure;

/* How far a cost is assumed to vary between runs, as a share of it. That is what a compiler's CPU
 * time does on a virtual machine. */
#define OPF_SPREAD 0.15
/* A machine's speed drifts, so two series of runs differ by more than the spread within them shows.
 */
#define OPF_DRIFT 0.02

/* A measure of a cost, which is assumed to vary by those shares. */
static inline OpfMeasure opf_measure_cost(guint n_runs, double mean, double squares,
                                          double sampling)
{
  return (OpfMeasure){n_runs, mean, squares, sampling, OPF_SPREAD * mean, OPF_DRIFT * mean};
}

/* What a program allocates does not depend on the machine's speed, and varies far less. */
#define OPF_HEAP_SPREAD 0.015

static inline OpfMeasure opf_measure_heap(guint n_runs, double mean, double squares,
                                          double sampling)
{
  return (OpfMeasure){n_runs, mean, squares, sampling, OPF_HEAP_SPREAD * mean, 0};
}

/* Whether so many runs tell their own spread, so that it need not be assumed. */
gboolean opf_runs_tell_spread(guint n_before, guint n_after);

/* The probability that a program that has not changed gives means at least this far apart. */
double opf_chance_of_difference(OpfMeasure before, OpfMeasure after);

/* The probability that Student's t with so many degrees of freedom is beyond `t`, on either side.
 */
double opf_student_tails(double t, guint degrees);
