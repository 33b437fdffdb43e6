/* Paints and describes what a track did. */
#pragma once

#include "views/timeline/time-rows.h"

OpfColour opf_activity_colour(OpfActivity activity, const OpfTheme *theme);

/* For each pixel of the plot, the lane's share of the height, from 0 to 1. Time fills it when one
 * CPU is busy, or as many as ever are in view. Counts fill it at the peak of `lane` or of
 * `yardstick`, which may be NULL. The caller frees. */
double *opf_activity_levels(const OpfLane *lane, const OpfLane *yardstick, const OpfPlot *plot);

/* The levels of a part of a track's running lane, on that track's scale. The caller frees. */
double *opf_activity_part_levels(const OpfTracks *tracks, guint32 index, const OpfLane *part,
                                 const OpfPlot *plot);

/* Fills the pixels from `floors`, which may be NULL for the bottom, up by `levels`. */
void opf_activity_fill(cairo_t *cr, const OpfPlot *plot, const double *floors,
                       const double *levels);

/* Paints levels, or single samples where the plot is wide enough to tell them apart. */
void opf_activity_paint_track(const OpfTracks *tracks, guint32 index, const OpfPlot *plot,
                              cairo_t *cr);

/* As for OpfTimeRowSource.describe and OpfTimeRowSource.describe_moment. */
void opf_activity_describe_track(const OpfTracks *tracks, guint32 index, GPtrArray *lines);
char *opf_activity_describe_moment(const OpfTracks *tracks, guint32 index, const OpfPlot *plot,
                                   guint64 time);

/* "cpu-clock: 1.20 s (75.0%)". The caller frees. */
char *opf_activity_describe_running(const OpfTracks *tracks, const OpfLane *lane);
