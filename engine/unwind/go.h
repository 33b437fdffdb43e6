/* The way from Go's system stack back to the goroutine that switched to it. Private to
 * engine/unwind. */
#pragma once

#include "unwind/walk.h"

/* Steps out of a frame whose rule is OPF_RULE_SWITCH. The goroutine's stack is not in the copy, so
 * this succeeds only where the unwinder can read more. It changes the `sp` of `frame` to an address
 * on the goroutine's stack, as the system stack looks the same for all goroutines. */
gboolean opf_walk_leave_system_stack(OpfWalk *walk, OpfUnwoundFrame *frame);
