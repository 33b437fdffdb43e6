/* The CPU time of a recording that has no stacks. */
#pragma once

#include "model/profile.h"

typedef struct {
  double kernel, not_sampled; /* nanoseconds */
  /* A sampling rate at which most of `not_sampled` would get stacks, or 0 if a higher one would not
   * help. */
  guint64 resolving_frequency;
} OpfUnsampled;

OpfUnsampled opf_find_unsampled(const OpfProfile *profile, OpfEventId event);
