#include "query/memory/resident.h"

#include "base/limits.h"
#include "base/sort-tail.h"
#include "model/changes.h"
#include "query/live/sequel.h"
#include "query/marks/marks.h"

static int compare_times(gconstpointer a, gconstpointer b)
{
  const OpfReading *first = a, *second = b;
  return (first->time > second->time) - (first->time < second->time);
}

static gpointer sort_readings(const OpfProfile *profile, OpfEarlier earlier, gconstpointer unused)
{
  gboolean goes_on = earlier.profile &&
                     opf_profile_keeps_rows(earlier.profile, profile, OPF_TABLE_READINGS) &&
                     opf_profile_keeps_rows(earlier.profile, profile, OPF_TABLE_SERIES);
  GArray *sorted = goes_on ? g_array_copy((GArray *)earlier.result)
                           : g_array_new(FALSE, FALSE, sizeof(OpfReading));
  guint n_sorted = sorted->len;

  for (guint32 i = goes_on ? earlier.profile->n_readings : 0; i < profile->n_readings; i++) {
    const OpfReading *row = &profile->readings[i];
    const OpfSeries *series = &profile->series[row->series];

    if (series->kind != OPF_SERIES_COUNTER && series->process != OPF_NONE && row->value >= 0 &&
        row->value <= OPF_MAX_WEIGHT)
      g_array_append_vals(sorted, row, 1);
  }
  opf_array_sort_tail(sorted, n_sorted, compare_times);
  return sorted;
}

/* For each series that does not end at 0, a reading of 0 at the end of its process. */
static GArray *list_ends(const OpfProfile *profile, const GArray *readings)
{
  g_autofree OpfReading *last = g_new0(OpfReading, profile->n_series);
  GArray *ends = g_array_new(FALSE, FALSE, sizeof(OpfReading));

  for (guint i = 0; i < readings->len; i++)
    last[g_array_index(readings, OpfReading, i).series] = g_array_index(readings, OpfReading, i);
  for (OpfSeriesId id = 0; id < profile->n_series; id++) {
    const OpfSeries *series = &profile->series[id];
    if (last[id].value == 0)
      continue;
    guint64 end = profile->processes[series->process].end ?: profile->runs[series->run].end;
    g_array_append_vals(ends, &(OpfReading){id, MAX(end, last[id].time + 1)}, 1);
  }
  g_array_sort(ends, compare_times);
  return ends;
}

typedef struct {
  const OpfProfile *profile;
  const guint8 *passes; /* by process plus one */
  double *values;       /* by series */
  OpfResidentSize *sizes;
  guint n_sizes;
} Sum;

static void add_reading(Sum *sum, const OpfReading *reading, gboolean is_reading)
{
  const OpfSeries *series = &sum->profile->series[reading->series];
  OpfResidentSize size = sum->n_sizes > 0 ? sum->sizes[sum->n_sizes - 1] : (OpfResidentSize){0};

  if (!sum->passes[series->process + 1])
    return;
  if (sum->n_sizes == 0 || size.time != reading->time)
    sum->n_sizes++;
  *(series->kind == OPF_SERIES_ANONYMOUS ? &size.anonymous : &size.bytes) +=
      reading->value - sum->values[reading->series];
  sum->values[reading->series] = reading->value;
  sum->sizes[sum->n_sizes - 1] =
      (OpfResidentSize){reading->time, size.bytes, size.anonymous, is_reading};
}

GArray *opf_resident_sizes(const OpfFilter *filter)
{
  static const OpfSequel sorting = {"resident sizes", sort_readings, (GBoxedCopyFunc)g_array_ref,
                                    (GDestroyNotify)g_array_unref};
  const OpfProfile *profile = filter->profile;
  g_autoptr(GArray) readings = opf_sequel_make(&sorting, filter->memo, profile, NULL);
  g_autoptr(GArray) ends = list_ends(profile, readings);
  g_autofree guint8 *passes = opf_marks_passing_processes(filter);
  g_autofree double *values = g_new0(double, profile->n_series);
  GArray *sizes = g_array_new(FALSE, FALSE, sizeof(OpfResidentSize));
  Sum sum = {profile, passes, values,
             (OpfResidentSize *)g_array_set_size(sizes, readings->len + ends->len)->data};

  for (guint i = 0, n_ended = 0; i < readings->len || n_ended < ends->len;) {
    if (n_ended == ends->len ||
        (i < readings->len && g_array_index(readings, OpfReading, i).time <=
                                  g_array_index(ends, OpfReading, n_ended).time))
      add_reading(&sum, &g_array_index(readings, OpfReading, i++), TRUE);
    else
      add_reading(&sum, &g_array_index(ends, OpfReading, n_ended++), FALSE);
  }
  return g_array_set_size(sizes, sum.n_sizes);
}

guint opf_count_resident_sizes(const GArray *sizes, guint64 time)
{
  guint low = 0, high = sizes->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (g_array_index(sizes, OpfResidentSize, middle).time <= time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
