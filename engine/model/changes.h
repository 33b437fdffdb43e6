/* What changed between two snapshots of one builder. */
#pragma once

#include "model/schema.h"

/* The first row from `index` on that is new in `snapshot`, or differs from that of `previous`
 * (which may be NULL); or OPF_NONE. */
guint32 opf_profile_next_change(const OpfProfile *previous, const OpfProfile *snapshot,
                                OpfTable table, guint32 index);
