/* Paints and describes stalls and frames in the timeline. */
#pragma once

#include "views/timeline/time-rows.h"

/* Brackets each stall, over a track that is painted already. */
void opf_stalls_paint(const OpfSpanRow *stalls, const OpfPlot *plot, cairo_t *cr);

/* A bar for each frame, as high as it took long, and a line at the budget. */
void opf_frames_paint(const OpfProfile *profile, const OpfSpanRow *frames, guint64 budget,
                      const OpfPlot *plot, cairo_t *cr);

/* As for OpfTimeRowSource.describe and OpfTimeRowSource.describe_moment. */
void opf_span_row_describe(const OpfSpanRow *row, guint64 budget, GPtrArray *lines);
char *opf_span_row_describe_moment(const OpfProfile *profile, const OpfSpanRow *row, guint64 budget,
                                   const OpfPlot *plot, guint64 time);
