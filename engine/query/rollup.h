/* Sums weights by stack into the steps that lead to them. With steps in preorder, a total that
 * counts recursion once is then one loop:
 *
 *   for (step = OPF_ROOT; step != OPF_NONE; step = opf_rollup_next(rollup, step))
 *     if (opf_step_is_outermost(steps, step, &until[key]))
 *       opf_cost_add(&sum[key], rollup->total[step]);
 */
#pragma once

#include "query/filter.h"

typedef struct {
  OpfCost *self, *total; /* by step */
  guint64 *used;         /* a bit for each step that has samples */
  guint32 length;
} OpfRollup;

/* Makes room for sums over `steps`, to be filled later. */
OpfRollup *opf_rollup_new_empty(const OpfSteps *steps);

/* Sums all of a filter's cells. */
OpfRollup *opf_rollup_new(const OpfFilter *filter);
void opf_rollup_free(OpfRollup *rollup);

/* Starts again with other cells, such as a group's, in time that depends on those alone. */
void opf_rollup_fill(OpfRollup *rollup, const OpfSteps *steps, const OpfCell *cells, gsize n_cells);

/* The next step that has samples, or OPF_NONE. */
guint32 opf_rollup_next(const OpfRollup *rollup, guint32 step);

/* Whether `step` is not under the last one that was accepted with `until`, which starts at 0. */
static inline gboolean opf_step_is_outermost(const OpfSteps *steps, guint32 step, guint32 *until)
{
  if (step < *until)
    return FALSE;
  *until = steps->steps[step].end;
  return TRUE;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfRollup, opf_rollup_free)
