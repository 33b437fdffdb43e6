/* The time chart: each thread's stacks in the order of time. Immutable, reference counted, and
 * readable from any thread. query/timeline/calls.h lays out a part of it. */
#pragma once

#include "query/timeline/chapters.h"
#include "query/timeline/slices.h"
#include "query/timeline/span-notes.h"
#include "query/timeline/span-rows.h"
#include "query/tree/folds.h"

typedef struct {
  OpfThreadId thread; /* OPF_NONE for samples without one */
  OpfSlices slices;
  guint32 depth;  /* the most rows that its calls take */
  double running; /* in the unit of the chart's filter */
  double waiting; /* nanoseconds */
  guint64 n_samples;
  gboolean has_chapters; /* they tell of enough of its samples to be worth a row */
} OpfChartLane;

/* Where a node of the tree is drawn. Nodes that are folded share the box of the first of them. */
typedef struct {
  guint32 head;          /* the node whose box it is in */
  guint32 caller;        /* the head of the box above that */
  guint32 level;         /* 0 for the root, which has no box, and 1 for the top row */
  guint32 n_folded : 24; /* in a head, how many other nodes its box has */
  guint32 fold : 2;      /* in a head, the OpfFoldKind that it begins */
  guint32 chapter : 6;   /* the OpfChapter of the outermost of its callers that has one */
} OpfChartNode;

typedef struct {
  OpfTree *tree; /* top-down; its filter has no time range, and has the waits if there are any */
  OpfChartNode *nodes;
  const OpfChartLane *lanes; /* busiest first */
  guint32 n_lanes;
  GArray *span_rows; /* of OpfSpanRow */
  OpfSpanNotes span_notes;
  guint64 since; /* that of the filter which it was made of */
} OpfTimeChart;

/* The rows that a slice's stack takes. */
static inline guint32 opf_slice_depth(const OpfChartNode *nodes, const OpfSlice *slice)
{
  return nodes[slice->node].level + nodes[slice->graft].level;
}

static inline OpfChapter opf_slice_chapter(const OpfChartNode *nodes, const OpfSlice *slice)
{
  return nodes[nodes[slice->node].chapter ? slice->node : slice->graft].chapter;
}

/* Whether the filter's event has times, without which a chart is empty. */
gboolean opf_time_chart_applies(const OpfFilter *filter);

/* Shows what `filter` lets pass at any time. `unfolded` has the OpfFunctionId of the functions that
 * keep rows of their own, or is NULL. Reads every sample. */
OpfTimeChart *opf_time_chart_new(const OpfFilter *filter, const GArray *unfolded,
                                 GCancellable *cancellable, GError **error);
void opf_time_chart_unref(OpfTimeChart *chart);

/* Whether two queries give the same chart of a profile. */
gboolean opf_time_chart_is_same(const OpfQuery *a, const OpfQuery *b);

/* The top-down tree of all of the time, for the filter's own event. */
OpfTree *opf_time_chart_plain_tree(const OpfFilter *filter, GCancellable *cancellable,
                                   GError **error);

/* Adds the functions in the box of `head` to `unfolded`, for charts that are made later. */
void opf_time_chart_unfold(const OpfTimeChart *chart, guint32 head, GArray *unfolded);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfTimeChart, opf_time_chart_unref)
