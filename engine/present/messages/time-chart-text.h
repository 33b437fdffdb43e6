/* A time chart in words. The text may have control characters, and the caller frees it. */
#pragma once

#include "query/timeline/calls.h"

/* "Drawn from 812 samples". */
char *opf_time_chart_origin(const OpfTimeChart *chart);

/* What follows from that, in a few sentences. */
const char *opf_time_chart_caveat(void);

/* "editor (4121)", and "Running 1.20 s · Waiting 310 ms". */
char *opf_lane_title(const OpfTimeChart *chart, const OpfChartLane *lane);
char *opf_lane_summary(const OpfTimeChart *chart, const OpfChartLane *lane);

/* "Building widgets". */
const char *opf_chapter_title(OpfChapter chapter);

/* A function's whole name, or "start-up · 7 frames". */
char *opf_call_title(const OpfTimeChart *chart, const OpfCall *call);

/* Adds the lines that follow the title. */
void opf_call_describe(const OpfTimeChart *chart, const OpfChartLane *lane, const OpfCall *call,
                       GPtrArray *lines);
