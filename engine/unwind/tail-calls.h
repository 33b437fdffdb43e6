/* Finds the functions that have left the stack by jumping to another. Private to engine/unwind. */
#pragma once

#include "unwind/walk.h"

#define OPF_MOST_TAIL_CALLS 4

/* Fills `frames`, the outermost first, with the functions that ran between the call at `caller`,
 * which lies in the file of `range`, and the function at the run-time address `callee`. Each frame
 * is at its jump, or at the function's start if several jumps fit. Returns their number. */
guint opf_walk_tail_calls(OpfWalk *walk, const OpfCodeRange *range, const OpfUnwoundFrame *caller,
                          guint64 callee, OpfUnwoundFrame *frames);
