/* One step from a frame to its caller, by the best means that its code allows. Private to
 * engine/unwind. */
#pragma once

#include "unwind/walk.h"

/* Fills in the frame at the walk's program counter, which lies in `range`, and steps to its caller.
 * Sets the walk's `end`, and perhaps `missing`, when it returns FALSE. */
gboolean opf_walk_step(OpfWalk *walk, const OpfCodeRange *range, OpfUnwoundFrame *frame);

/* The same, with register `number` taken to be `value`. A failure leaves the walk where it was. */
gboolean opf_walk_step_assuming(OpfWalk *walk, const OpfCodeRange *range, guint number,
                                guint64 value);

/* After a step that failed for a `missing` register: steps again if the function's instructions
 * tell exactly where that register points. */
gboolean opf_walk_step_by_distance(OpfWalk *walk, const OpfCodeRange *range);
