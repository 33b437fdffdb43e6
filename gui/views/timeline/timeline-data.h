/* All that the timeline draws. Its rows are the frames of each process, then the tracks, and then
 * the counters. */
#pragma once

#include "query/timeline/curves.h"
#include "query/timeline/span-notes.h"
#include "query/timeline/span-rows.h"
#include "query/timeline/tracks.h"

typedef struct {
  OpfTracks *tracks;
  GArray *stalls; /* of OpfSpanRow, by thread */
  GArray *frames; /* the same by process */
  OpfSpanNotes notes;
  GArray *curves;         /* of OpfCurve, by series */
  GArray *counters;       /* of OpfSeriesId */
  OpfSeriesId *residents; /* by process; OPF_NONE if its size was never read */
  double largest_resident;
} OpfTimelineData;

/* Of the filter's whole profile. The other arguments are as for opf_tracks_new_after(). */
OpfTimelineData *opf_timeline_data_new(const OpfTracks *earlier, const OpfFilter *filter,
                                       OpfEventId event, gboolean by_cpu);
void opf_timeline_data_free(OpfTimelineData *data);

/* These give NULL for a track that has none. */
const OpfSpanRow *opf_timeline_stalls_of(const OpfTimelineData *data, const OpfTrack *track);
const OpfCurve *opf_timeline_resident_of(const OpfTimelineData *data, const OpfTrack *track);
