/* Applies a rule to a walk's registers. Private to engine/unwind. */
#pragma once

#include "unwind/walk.h"

/* Steps to the caller. If that needs a register which is not known, the walk stays where it is and
 * notes the register as `missing`. */
gboolean opf_walk_follow_rule(OpfWalk *walk, const OpfUnwindTable *table, const OpfRule *rule);
