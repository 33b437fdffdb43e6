/* What the program marked, within a filter's time range and processes. Immutable, and readable
 * from any thread. */
#pragma once

#include "query/filter/filter.h"

/* All marks, or all frames, that have one group and one name. */
typedef struct {
  const OpfSpan *worst; /* the longest */
  guint32 count;
  guint64 median, total;
  GArray *durations; /* of guint64, the shortest first */
} OpfMarkSummary;

/* One of the program's counters. */
typedef struct {
  const OpfSeries *series;
  guint32 count;
  double least, most, last;
} OpfCounterRange;

typedef struct {
  guint64 budget;
  guint32 n_late;
  guint64 median, worst;
} OpfFrameSummary;

typedef struct {
  OpfProfile *profile;
  guint64 from, to; /* on the profile's clock */
  GArray *marks, *frames,
      *log_lines;    /* of pointers to spans, by their starts; frames are marks too */
  GArray *summaries; /* of OpfMarkSummary, the largest total first */
  GArray *counters;  /* of OpfCounterRange */
  OpfFrameSummary frame_summary;
} OpfMarks;

/* Whether the profile has a mark, a frame, a log line or a counter of the program's. */
gboolean opf_profile_has_marks(const OpfProfile *profile);

/* By process plus one. Marks have no thread, so a process passes if any of its threads does. The
 * caller frees. */
guint8 *opf_marks_passing_processes(const OpfFilter *filter);

/* With a `budget` of 0, frames have opf_frame_budget(). With a live filter it copies its previous
 * result, and adds the marks that are new. */
OpfMarks *opf_marks_new(const OpfFilter *filter, guint64 budget);
OpfMarks *opf_marks_ref(const OpfMarks *marks);
void opf_marks_unref(OpfMarks *marks);

/* An item of `marks`, `frames` or `log_lines`. */
static inline const OpfSpan *opf_mark_at(const GArray *list, guint index)
{
  return g_array_index(list, const OpfSpan *, index);
}

static inline guint64 opf_mark_duration(const OpfSpan *mark)
{
  return mark->end > mark->start ? mark->end - mark->start : 0;
}

/* From the profile's start, as people see times. */
static inline double opf_mark_start(const OpfMarks *marks, const OpfSpan *mark)
{
  return (double)(MAX(mark->start, marks->profile->start) - marks->profile->start);
}

/* The longest of the frames in each of `n_slots` equal parts of the time from `from` to `to`, by
 * where they start; NULL where none does. The caller frees the array. */
const OpfSpan **opf_marks_worst_frames(const OpfMarks *marks, guint n_slots);

/* How high a chart draws a frame of this duration, from 0 to 1. The budget is always in view, and a
 * frame that is far longer is cut off, so that one slow start does not flatten the others. */
double opf_frame_height(const OpfMarks *marks, guint64 duration);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfMarks, opf_marks_unref)
