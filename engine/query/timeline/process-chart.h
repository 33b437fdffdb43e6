/* The rows of the process chart: every process below its parent, in the order that they started.
 * Immutable, and readable from any thread. */
#pragma once

#include "query/timeline/tracks.h"

typedef struct {
  OpfProcessId process;
  guint32 parent; /* the index of its parent's row, or OPF_NONE */
  guint32 depth;
  guint64 start, end;     /* within the profile's span */
  const OpfLane *running; /* NULL if it has no samples */
} OpfChartRow;

typedef struct {
  OpfTracks *tracks; /* holds the profile and the lanes */
  OpfChartRow *rows;
  guint32 n_rows;
  guint64 *load_starts; /* for each OpfLoad, when the time that it covers began */
} OpfProcessChart;

/* The arguments are as for opf_tracks_new_after(). */
OpfProcessChart *opf_process_chart_new(const OpfTracks *earlier, const OpfProfile *profile,
                                       OpfEventId event);
void opf_process_chart_free(OpfProcessChart *chart);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfProcessChart, opf_process_chart_free)
