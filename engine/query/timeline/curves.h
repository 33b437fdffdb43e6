/* A profile's readings, sorted into a curve for each series. */
#pragma once

#include "query/filter/memo.h"
#include "query/timeline/columns.h"

typedef struct {
  guint64 time;
  double value;
} OpfPoint;

/* Each value holds until the next point, and the last until `end`. */
typedef struct {
  GArray *points; /* of OpfPoint, by time; may be empty */
  guint64 end;
  double least, greatest; /* 0 without points */
} OpfCurve;

/* An OpfCurve for each of the profile's series. With the `memo` of a live filter in place of NULL,
 * it reads only the readings that are new. */
GArray *opf_curves_new(const OpfProfile *profile, OpfMemo *memo);

/* The value at `time`, or NAN if there is none. */
double opf_curve_at(const OpfCurve *curve, guint64 time);

/* Sets the least and the greatest value in each column, or NAN where there is none. */
void opf_curve_bin(const OpfCurve *curve, OpfColumns columns, double *least, double *greatest);
