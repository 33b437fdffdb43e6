#include "query/compare/significance.h"

#include <math.h>

/* Three runs a side, or five against one. */
#define LEAST_DEGREES 4
/* From here on, Student's distribution hardly changes. */
#define MOST_DEGREES 200

gboolean opf_runs_tell_spread(guint n_before, guint n_after)
{
  return n_before + n_after >= LEAST_DEGREES + 2;
}

/* With whole degrees, the distribution is a finite series in the cosine of atan(t / √degrees). */
double opf_student_tails(double t, guint degrees)
{
  double angle = atan(fabs(t) / sqrt(degrees)), cosine = cos(angle);
  gboolean is_odd = degrees % 2 == 1;
  double term = is_odd ? cosine : 1, sum = 0;

  for (guint power = is_odd; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  double within = is_odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
  return fmax(1 - within, 0);
}

static guint degrees_of(OpfMeasure measure)
{
  return isnan(measure.squares) ? 0 : measure.n_runs - 1;
}

static double assumed_variance(OpfMeasure measure, double spread, double seen)
{
  return fmax(measure.sampling + spread * spread, seen) / measure.n_runs +
         measure.drift * measure.drift;
}

double opf_chance_of_difference(OpfMeasure before, OpfMeasure after)
{
  double difference = fabs(after.mean - before.mean);
  guint degrees = degrees_of(before) + degrees_of(after);
  double squares = fmax(before.squares, 0) + fmax(after.squares, 0);

  if (!(difference > 0))
    return 1;
  if (degrees < LEAST_DEGREES) {
    double seen = degrees > 0 ? squares / degrees : 0, spread = (before.spread + after.spread) / 2;
    double variance =
        assumed_variance(before, spread, seen) + assumed_variance(after, spread, seen);
    return erfc(difference / sqrt(2 * variance));
  }

  /* Without a change both sides have one spread, so a single run can borrow that of the others.
   * Sampling counts as one more run, as a few small counts may all be alike by chance. */
  double variance = (squares + (before.sampling + after.sampling) / 2) / (degrees + 1);
  double drift = hypot(before.drift, after.drift);
  double error = sqrt(variance / before.n_runs + variance / after.n_runs + drift * drift);
  return opf_student_tails(difference / error, MIN(degrees + 1, MOST_DEGREES));
}
