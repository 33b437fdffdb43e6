#include "query/marks/counters.h"

static void note_value(OpfCounterRange *range, double value)
{
  range->least = range->count > 0 ? MIN(range->least, value) : value;
  range->most = range->count > 0 ? MAX(range->most, value) : value;
  range->count++;
}

static void keep_later(const OpfReading **kept, const OpfReading *reading)
{
  if (!*kept || (*kept)->time <= reading->time)
    *kept = reading;
}

void opf_marks_add_counters(OpfMarks *marks, const OpfFilter *filter, const guint8 *passes)
{
  const OpfProfile *profile = marks->profile;
  struct Progress {
    OpfCounterRange range;
    const OpfReading *before, *last; /* the first still holds when the time range begins */
  };
  g_autofree struct Progress *all = g_new0(struct Progress, profile->n_series);
  gboolean has_counters = FALSE;

  for (OpfSeriesId id = 0; id < profile->n_series; id++)
    has_counters |= profile->series[id].kind == OPF_SERIES_COUNTER;
  for (guint32 i = 0; has_counters && i < profile->n_readings; i++) {
    const OpfReading *reading = &profile->readings[i];
    struct Progress *counter = &all[reading->series];
    if (reading->time >= filter->to)
      continue;
    keep_later(&counter->last, reading);
    if (reading->time <= marks->from)
      keep_later(&counter->before, reading);
    else
      note_value(&counter->range, reading->value);
  }
  for (OpfSeriesId id = 0; id < profile->n_series; id++) {
    const OpfSeries *series = &profile->series[id];
    if (series->kind != OPF_SERIES_COUNTER || !all[id].last ||
        !passes[(guint32)(series->process + 1)])
      continue;
    if (all[id].before)
      note_value(&all[id].range, all[id].before->value);
    all[id].range.series = series;
    all[id].range.last = all[id].last->value;
    g_array_append_val(marks->counters, all[id].range);
  }
}
