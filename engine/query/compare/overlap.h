/* Cuts two profiles down to what can be compared: what both saw, in a mean run. */
#pragma once

#include "query/compare/repeats.h"

/* What one profile has and the other lacks, and is therefore left out. */
typedef enum {
  OPF_UNSHARED_KERNEL = 1 << 0,    /* time in the kernel, or the stacks of that time */
  OPF_UNSHARED_CALLERS = 1 << 1,   /* one has no stacks */
  OPF_UNSHARED_SAMPLES = 1 << 2,   /* no event is in both */
  OPF_UNSHARED_UNSAMPLED = 1 << 3, /* CPU time that samples missed */
} OpfUnshared;

/* How much of the kernel the samples of an event show. */
typedef enum {
  OPF_KERNEL_UNSEEN,
  OPF_KERNEL_TOTAL, /* its time, as one "[kernel]" frame without callers */
  OPF_KERNEL_STACKS,
} OpfKernelSight;

OpfUnshared opf_find_unshared(const OpfEvent *before, const OpfEvent *after);

/* Returns a profile with the same ids and without what is unshared. Unless `repeats` is NULL, its
 * weights are those of a mean run. */
OpfProfile *opf_comparable_profile(const OpfProfile *profile, const OpfRepeats *repeats,
                                   OpfUnshared unshared);

/* Returns a profile with the same ids and only the waits, whose stacks end in the code that waited.
 */
OpfProfile *opf_profile_of_waits(const OpfProfile *profile);
