#include "views/timeline/timeline-data.h"

static void sort_series(OpfTimelineData *data, const OpfProfile *profile)
{
  for (OpfProcessId process = 0; process < profile->n_processes; process++)
    data->residents[process] = OPF_NONE;
  for (OpfSeriesId id = 0; id < profile->n_series; id++) {
    const OpfSeries *series = &profile->series[id];
    const OpfCurve *curve = &g_array_index(data->curves, OpfCurve, id);

    if (curve->points->len > 0 && series->kind == OPF_SERIES_COUNTER)
      g_array_append_val(data->counters, id);
    if (curve->greatest > 0 && series->kind == OPF_SERIES_RESIDENT && series->process != OPF_NONE) {
      data->residents[series->process] = id;
      data->largest_resident = MAX(data->largest_resident, curve->greatest);
    }
  }
}

OpfTimelineData *opf_timeline_data_new(const OpfTracks *earlier, const OpfFilter *filter,
                                       OpfEventId event, gboolean by_cpu)
{
  const OpfProfile *profile = filter->profile;
  OpfTimelineData data = {opf_tracks_new_after(earlier, profile, event, by_cpu),
                          opf_stall_rows(filter),
                          opf_frame_rows(filter),
                          opf_span_notes_of(filter),
                          opf_curves_new(profile, filter->memo),
                          g_array_new(FALSE, FALSE, sizeof(OpfSeriesId)),
                          g_new(OpfSeriesId, profile->n_processes)};

  sort_series(&data, profile);
  return g_memdup2(&data, sizeof data);
}

void opf_timeline_data_free(OpfTimelineData *data)
{
  opf_span_notes_clear(&data->notes);
  opf_tracks_unref(data->tracks);
  g_array_unref(data->stalls);
  g_array_unref(data->frames);
  g_array_unref(data->curves);
  g_array_unref(data->counters);
  g_free(data->residents);
  g_free(data);
}

const OpfSpanRow *opf_timeline_stalls_of(const OpfTimelineData *data, const OpfTrack *track)
{
  return track->kind == OPF_TRACK_THREAD ? opf_span_rows_find(data->stalls, track->id) : NULL;
}

/* A process with a single thread has only that thread's track. */
const OpfCurve *opf_timeline_resident_of(const OpfTimelineData *data, const OpfTrack *track)
{
  OpfProcessId process = track->kind == OPF_TRACK_PROCESS ? track->id : OPF_NONE;

  if (track->kind == OPF_TRACK_THREAD && !track->nested)
    process = data->tracks->profile->threads[track->id].process;
  if (process == OPF_NONE || data->residents[process] == OPF_NONE)
    return NULL;
  return &g_array_index(data->curves, OpfCurve, data->residents[process]);
}
