/* The way out of code that has no call frame information. Private to engine/unwind. */
#pragma once

#include "unwind/walk.h"

/* Steps out of the frame at the walk's program counter, which lies in `range`. `kind` is
 * OPF_RULE_NONE or OPF_RULE_STUB. */
gboolean opf_walk_without_tables(OpfWalk *walk, const OpfCodeRange *range, OpfRuleKind kind);

/* The same by the function's instructions alone. A failure leaves the walk where it was. */
gboolean opf_walk_follow_instructions(OpfWalk *walk, const OpfCodeRange *range);
