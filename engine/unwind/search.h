/* Finds a frame whose place depends on a register that is not known, by trying each value that the
 * register can have. Private to engine/unwind. */
#pragma once

#include "unwind/walk.h"

/* After a step that failed for a `missing` register: steps to the caller if the stack shows one
 * and only one. */
gboolean opf_walk_step_by_search(OpfWalk *walk, const OpfCodeRange *range);

/* After a step out of generated code that has failed: steps to the nearest return address into a
 * file, if all callers above it fit. The result is only inferred. */
gboolean opf_walk_step_by_scan(OpfWalk *walk, const OpfCodeRange *range);
