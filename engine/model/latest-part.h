/* Lets a query look at the end of a long profile without paying for the rest. */
#pragma once

#include "model/profile.h"

/* Returns a profile with the same start and end that has only the samples and spans from `time` on,
 * and only their stacks. It has no holdings, and shares the other tables with this one. */
OpfProfile *opf_profile_latest_part(const OpfProfile *profile, guint64 time);
