/* Marks the stacks that a query's transforms keep, or of those the ones that show certain
 * functions. Private to engine/query. */
#pragma once

#include "query/filter/filter.h"

/* A flag by stack plus one. `functions` has a flag for each function, or is NULL to mark all stacks
 * that are kept. The caller frees. */
guint8 *opf_mark_stacks(const OpfExpandedStacks *stacks, const guint8 *functions);

/* The same for one snapshot after another. All zeros has marked nothing yet. */
typedef struct {
  OpfColumn by_stack;
  gboolean has_changed; /* the last update did more than add flags for new stacks */

  /* What they were made from. */
  OpfAccountParts *parts;
  OpfQuery *query;
  guint8 *functions;
} OpfStackMarks;

/* `filter` is live. It looks only at the stacks that are new, or that have a changed frame. */
gboolean opf_stack_marks_update(OpfStackMarks *marks, const OpfFilter *filter,
                                const guint8 *functions, GCancellable *cancellable, GError **error);
void opf_stack_marks_clear(OpfStackMarks *marks);
