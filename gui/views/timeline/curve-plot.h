/* Paints and describes resident sizes and counters in the timeline. */
#pragma once

#include "query/timeline/curves.h"
#include "views/timeline/time-rows.h"

/* A line over a track that is painted already. `largest` is the size at the top of the row. */
void opf_resident_paint(const OpfCurve *curve, double largest, const OpfPlot *plot, cairo_t *cr);

/* A line over a tint, from zero to the counter's own peak. */
void opf_counter_paint(const OpfCurve *curve, const OpfPlot *plot, cairo_t *cr);

/* As for OpfTimeRowSource.describe and OpfTimeRowSource.describe_moment. */
void opf_resident_describe(const OpfCurve *curve, GPtrArray *lines);
char *opf_resident_describe_moment(const OpfCurve *curve, guint64 time);
void opf_counter_describe(const OpfSeries *series, const OpfCurve *curve, GPtrArray *lines);
char *opf_counter_describe_moment(const OpfProfile *profile, const OpfSeries *series,
                                  const OpfCurve *curve, guint64 time);
