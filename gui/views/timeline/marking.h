/* The timeline's marks: when the functions that were searched for, or else the selected one, ran.
 */
#pragma once

#include "query/timeline/marks.h"
#include "views/timeline/time-chart.h"

typedef struct {
  OpfTracks *tracks;
  OpfFilter *filter;
  GRegex *search;         /* or NULL */
  OpfFunctionId function; /* without a search */
  OpfMarks *marks;        /* NULL until opf_marking_compute() */
} OpfMarking;

/* NULL if the user has neither searched nor selected, or if `tracks` are of another profile. */
OpfMarking *opf_marking_new(OpfState *state, const OpfTracks *tracks);
void opf_marking_free(OpfMarking *marking);

/* Reads every sample, so call it off the main thread. The functions below need it done. */
void opf_marking_compute(OpfMarking *marking);

/* Paints over a track that opf_activity_paint_track() has painted. */
void opf_marking_paint(const OpfMarking *marking, guint32 track, const OpfPlot *plot, cairo_t *cr);
void opf_marking_describe(const OpfMarking *marking, guint32 track, GPtrArray *lines);
void opf_marking_append_legend(const OpfMarking *marking, const OpfTheme *theme, GString *markup);
