/* The place in the code that a stack's time is charged to. */
#pragma once

#include "query/filter/expanded-stacks.h"

/* For each expanded stack, the innermost location in a function of the user's, or OPF_NONE. All
 * locations on one line of one function are given as the same one. The caller frees. */
OpfLocationId *opf_own_sites(const OpfExpandedStacks *stacks);

/* The same for one of the profile's own stacks, but the innermost location of real code where none
 * is the user's. */
OpfLocationId opf_stack_site(const OpfProfile *profile, OpfStackId stack);
