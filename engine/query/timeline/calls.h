/* Where a time chart's boxes go, apart from any painting. A *call* is a stretch in which every
 * sample has the same function under the same callers. Samples cannot tell whether the function
 * returned and was called again between two of them. */
#pragma once

#include "query/timeline/time-chart.h"

typedef struct {
  guint64 start, end;
  OpfCallee callee;    /* its graft, or else its node, is a head */
  guint32 row;         /* 0 is the outermost */
  guint32 parent;      /* a call's index; OPF_NONE in the first row that was laid out */
  guint32 first, last; /* slices */
} OpfCall;

/* A slice that is shown, which may stand for narrower neighbours as well. */
typedef struct {
  guint64 start, end;
  guint32 slice;
} OpfShownSlice;

typedef struct {
  GArray *calls;  /* of OpfCall, by start and then by row */
  GArray *slices; /* of OpfShownSlice, in their order */
} OpfLaneLayout;

/* Lays out the rows from `first_row` up to `end_row`. Where several slices share a column, one of
 * them stands for all, so the time taken depends on the picture's size and not on the samples. */
OpfLaneLayout opf_lane_lay_out(const OpfTimeChart *chart, const OpfChartLane *lane,
                               OpfColumns columns, guint32 first_row, guint32 end_row);
void opf_lane_layout_clear(OpfLaneLayout *layout);

typedef struct {
  guint64 start, end;
  OpfChapter chapter;
  guint64 resumed; /* when its last interruption ended, or its start */
} OpfChapterBox;

/* The OpfChapterBox items of a layout, in their order. They go on through narrow interruptions
 * that are shorter than the part before them. */
GArray *opf_lane_chapters(const OpfTimeChart *chart, const OpfChartLane *lane,
                          const OpfLaneLayout *layout, OpfColumns columns);

/* The node that gives a call its name and its colour. */
static inline guint32 opf_call_node(const OpfCall *call)
{
  return call->callee.graft != OPF_ROOT ? call->callee.graft : call->callee.node;
}

/* What is behind a call's box, whatever the zoom, and also outside the picture. */
typedef struct {
  guint64 start, end;
  gboolean is_crowd; /* it is several calls, with breaks too short to show; the rest is unset */
  guint32 n_samples;
  gboolean has_moved; /* some of its slices have `is_moved` */
  gboolean is_cut;    /* it may have begun before the chart's `since` */
} OpfCallFacts;

OpfCallFacts opf_call_facts(const OpfTimeChart *chart, const OpfChartLane *lane,
                            const OpfCall *call);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfLaneLayout, opf_lane_layout_clear)
