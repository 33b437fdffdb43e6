/* Lets a query look at a few stacks without paying for all the others. */
#pragma once

#include "model/profile.h"

/* Returns a profile without samples that shares all tables with this one, but has only the given
 * stacks and their parents. Each item of `stacks` becomes its id there. OPF_NONE stays. */
OpfProfile *opf_profile_with_some_stacks(const OpfProfile *profile, OpfStackId *stacks,
                                         gsize n_stacks);
