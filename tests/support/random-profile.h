/* Seeded profiles for property tests. */
#pragma once

#include "model/builder.h"

/* Fills an empty builder: two events, recursion, inlining, truncated and missing stacks, own and
 * system modules, awkward names, several processes, threads and CPUs. */
void opf_test_fill_random(OpfBuilder *builder, GRand *random, guint n_samples);

OpfProfile *opf_test_random_profile(guint32 seed, guint n_samples);

/* All that the samples of a profile mean, as text without any index: for comparing profiles. */
char *opf_test_describe_samples(const OpfProfile *profile);
