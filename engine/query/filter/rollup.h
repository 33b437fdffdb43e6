/* Sums weights by stack into the stacks that lead to them. With stacks in preorder, a total that
 * counts recursion once is then one loop:
 *
 *   for (expanded = OPF_ROOT; expanded != OPF_NONE; expanded = opf_rollup_next(rollup, expanded))
 *     if (opf_expanded_is_outermost(stacks, expanded, &until[key]))
 *       opf_cost_add(&sum[key], rollup->total[expanded]);
 */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  OpfCost *self, *total; /* by expanded stack */
  guint64 *used;         /* a bit for each expanded stack that has samples */
  guint32 length;
} OpfRollup;

/* Makes room for sums over `stacks`, to be filled later. */
OpfRollup *opf_rollup_new_empty(const OpfExpandedStacks *stacks);

/* Sums all of a filter's cells. */
OpfRollup *opf_rollup_new(const OpfFilter *filter);
void opf_rollup_free(OpfRollup *rollup);

/* Starts again with other cells, such as a group's, in time that depends on those alone. */
void opf_rollup_fill(OpfRollup *rollup, const OpfExpandedStacks *stacks, const OpfCell *cells,
                     gsize n_cells);

/* The next expanded stack that has samples, or OPF_NONE. */
guint32 opf_rollup_next(const OpfRollup *rollup, guint32 expanded);

/* Whether `expanded` is not under the last one that was accepted with `until`, which starts at 0.
 */
static inline gboolean opf_expanded_is_outermost(const OpfExpandedStacks *stacks, guint32 expanded,
                                                 guint32 *until)
{
  if (expanded < *until)
    return FALSE;
  *until = stacks->rows[expanded].end;
  return TRUE;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfRollup, opf_rollup_free)
