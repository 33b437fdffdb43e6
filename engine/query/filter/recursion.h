/* Takes the loops out of a tree of calls. */
#pragma once

#include "model/profile.h"

/* Where a function is entered again, directly or through others, the new call takes the place of
 * the earlier one, and what lay between them goes. Node 0 is the root, and the other nodes' parents
 * have lower indexes, both before and after. */
void opf_collapse_recursion(const OpfProfile *profile, guint32 *parents,
                            const OpfLocationId *locations, guint32 n_nodes);
