/* Paints and describes stalls and frames in the timeline. */
#pragma once

#include "query/timeline/span-notes.h"
#include "views/timeline/time-rows.h"

/* Brackets each stall, over a track that is painted already. */
void opf_stalls_paint(const OpfSpanRow *stalls, const OpfPlot *plot, cairo_t *cr);

/* A bar for each frame, as high as it took long, and a line at the budget. */
void opf_frames_paint(const OpfSpanNotes *notes, const OpfSpanRow *frames, const OpfPlot *plot,
                      cairo_t *cr);

/* As for OpfTimeRowSource.describe and OpfTimeRowSource.describe_moment. */
void opf_span_row_describe(const OpfSpanNotes *notes, const OpfSpanRow *row, GPtrArray *lines);
char *opf_span_row_describe_moment(const OpfSpanNotes *notes, const OpfSpanRow *row,
                                   const OpfPlot *plot, guint64 time);
