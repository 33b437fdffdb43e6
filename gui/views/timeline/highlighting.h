/* Highlights in the timeline: when the search's matches, or else the selected function, ran. */
#pragma once

#include "query/timeline/highlights.h"
#include "views/timeline/time-rows.h"

typedef struct {
  OpfTracks *tracks;
  OpfFilter *filter;
  GRegex *search;            /* or NULL */
  OpfFunctionId function;    /* without a search */
  OpfHighlights *highlights; /* NULL until opf_highlighting_compute() */
} OpfHighlighting;

/* NULL if the user has neither searched nor selected, or if `tracks` are of another profile. */
OpfHighlighting *opf_highlighting_new(OpfState *state, const OpfTracks *tracks);
void opf_highlighting_free(OpfHighlighting *highlighting);

/* Reads every sample, so call it off the main thread. The functions below need it done. */
gboolean opf_highlighting_compute(OpfHighlighting *highlighting, GCancellable *cancellable,
                                  GError **error);

/* Paints over a track that opf_activity_paint_track() has painted. */
void opf_highlighting_paint(const OpfHighlighting *highlighting, guint32 track, const OpfPlot *plot,
                            cairo_t *cr);
void opf_highlighting_describe(const OpfHighlighting *highlighting, guint32 track,
                               GPtrArray *lines);
void opf_highlighting_append_legend(const OpfHighlighting *highlighting, const OpfTheme *theme,
                                    GPtrArray *legend);
