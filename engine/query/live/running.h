/* Keeps a query's sums from one snapshot of a live filter to the next. Private to engine/query.
 *
 * The last few seconds of a recording still change: frames get their names, and samples arrive
 * late. So a sample is added to the lasting sums only once it is older. Then it is *settled*. Each
 * answer is made of those sums and the *recent* samples. If anything changes that a settled sample
 * depends on, the sums start again from the first sample. */
#pragma once

#include "base/units.h"
#include "query/account/blame.h"

#define OPF_RECENT_TIME (2 * OPF_NS_PER_SECOND)

typedef struct {
  double explained;
  OpfAccountPart running_part;
} OpfCellNote;

/* Some of the samples that pass the filter, and their sums by stack. */
typedef struct {
  const OpfFilter *filter;
  gpointer data; /* these two as it was asked with */
  OpfSeparation separation;
  const OpfBlamedSample *samples;
  const guint32 *cell_of_sample;
  guint length;

  const OpfProfile
      *profile;             /* of the cells' stacks; shortened, unless the query needs them whole */
  const GArray *cells;      /* of OpfCell; a stack may have several */
  const OpfCellNote *notes; /* by cell */
} OpfBatch;

/* Keep one of these, static and const, for each kind of sums. */
typedef struct {
  const char *name;
  gpointer (*new_sums)(void);
  GDestroyNotify free_sums;
  gboolean (*settle)(gpointer sums, const OpfBatch *batch, GError **error);
  /* Leaves the result in the batch's `data`. The batch must not be added to `sums`. */
  gboolean (*answer)(gpointer sums, const OpfBatch *recent, GError **error);
  gboolean needs_whole_stacks;
  gboolean is_kept_for_each_separation; /* for small sums that have several users */
  /* For sums that also depend on samples after the settled ones: whether they still hold in a later
   * snapshot. Their samples settle later, to make that likely. NULL for all others. */
  gboolean (*still_hold)(gconstpointer sums, const OpfAccountParts *earlier,
                         const OpfFilter *filter);
} OpfRunningQuery;

typedef struct {
  const OpfFilter *filter;
  gpointer data;
  guint32 subject; /* whatever else the sums depend on, such as a function */
  /* The samples share the wall clock. Else running ones explain their weight, and waits nothing. */
  gboolean shares_wall_clock;
  OpfSeparation separation; /* of the sums. That of the filter's query plays no part. */
} OpfAsking;

gboolean opf_running_query_ask(const OpfRunningQuery *kind, OpfAsking asking,
                               GCancellable *cancellable, GError **error);

/* The batch's cells as a filter: see opf_filter_new_of_cells(). */
static inline OpfFilter *opf_batch_filter(const OpfBatch *batch, GError **error)
{
  return opf_filter_new_of_cells(batch->profile, batch->filter->query, batch->cells, error);
}
