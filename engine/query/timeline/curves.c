#include "query/timeline/curves.h"

#include <math.h>

#include "base/sort-tail.h"
#include "model/changes.h"
#include "query/live/sequel.h"

static const OpfPoint *point_at(const OpfCurve *curve, guint index)
{
  return &g_array_index(curve->points, OpfPoint, index);
}

static void clear_curve(gpointer curve)
{
  g_array_unref(((OpfCurve *)curve)->points);
}

static int compare_times(gconstpointer first, gconstpointer second)
{
  const OpfPoint *a = first, *b = second;
  return (a->time > b->time) - (a->time < b->time);
}

static guint64 find_end(const OpfProfile *profile, const OpfSeries *series)
{
  if (series->process != OPF_NONE && profile->processes[series->process].end > 0)
    return profile->processes[series->process].end;
  /* The run that is being recorded has no end yet. */
  return series->run + 1 < profile->n_runs && series->run != OPF_NONE
             ? profile->runs[series->run].end
             : profile->end;
}

static void add_point(OpfCurve *curve, const OpfReading *reading)
{
  gboolean is_first = curve->points->len == 0;

  curve->least = is_first ? reading->value : MIN(curve->least, reading->value);
  curve->greatest = is_first ? reading->value : MAX(curve->greatest, reading->value);
  g_array_append_vals(curve->points, &(OpfPoint){reading->time, reading->value}, 1);
}

static gpointer extend_curves(const OpfProfile *profile, OpfEarlier earlier, gconstpointer unused)
{
  gboolean goes_on =
      earlier.profile && opf_profile_keeps_rows(earlier.profile, profile, OPF_TABLE_READINGS);
  const GArray *known = earlier.result;
  GArray *curves = g_array_sized_new(FALSE, FALSE, sizeof(OpfCurve), profile->n_series);
  g_autofree guint *n_sorted = g_new(guint, profile->n_series);

  g_array_set_clear_func(curves, clear_curve);
  for (OpfSeriesId id = 0; id < profile->n_series; id++) {
    OpfCurve curve =
        goes_on && id < known->len ? g_array_index(known, OpfCurve, id) : (OpfCurve){0};

    curve.points =
        curve.points ? g_array_copy(curve.points) : g_array_new(FALSE, FALSE, sizeof(OpfPoint));
    n_sorted[id] = curve.points->len;
    g_array_append_val(curves, curve);
  }
  for (guint32 i = goes_on ? earlier.profile->n_readings : 0; i < profile->n_readings; i++)
    add_point(&g_array_index(curves, OpfCurve, profile->readings[i].series), &profile->readings[i]);
  for (OpfSeriesId id = 0; id < profile->n_series; id++) {
    OpfCurve *curve = &g_array_index(curves, OpfCurve, id);

    opf_array_sort_tail(curve->points, n_sorted[id], compare_times);
    curve->end = find_end(profile, &profile->series[id]);
    if (curve->points->len > 0)
      curve->end = MAX(curve->end, point_at(curve, curve->points->len - 1)->time);
  }
  return curves;
}

GArray *opf_curves_new(const OpfProfile *profile, OpfMemo *memo)
{
  static const OpfSequel extending = {"curves", extend_curves, (GBoxedCopyFunc)g_array_ref,
                                      (GDestroyNotify)g_array_unref};
  return opf_sequel_make(&extending, memo, profile, NULL);
}

static guint count_up_to(const OpfCurve *curve, guint64 time)
{
  guint low = 0, high = curve->points->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (point_at(curve, middle)->time <= time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

double opf_curve_at(const OpfCurve *curve, guint64 time)
{
  guint count = count_up_to(curve, time);
  return count > 0 && time <= curve->end ? point_at(curve, count - 1)->value : NAN;
}

static guint64 column_start(OpfColumns columns, guint64 column)
{
  guint64 length = columns.to - columns.from, n = columns.n_columns;
  return columns.from + length / n * column + length % n * column / n;
}

void opf_curve_bin(const OpfCurve *curve, OpfColumns columns, double *least, double *greatest)
{
  for (guint column = 0; column < columns.n_columns; column++) {
    guint64 start = column_start(columns, column), end = column_start(columns, column + 1);

    least[column] = greatest[column] = opf_curve_at(curve, start);
    for (guint i = count_up_to(curve, start);
         i < curve->points->len && point_at(curve, i)->time < end; i++) {
      least[column] = fmin(least[column], point_at(curve, i)->value);
      greatest[column] = fmax(greatest[column], point_at(curve, i)->value);
    }
  }
}
