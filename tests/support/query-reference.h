/* A naive reading of queries, sample by sample and with no index, to hold the real ones against. */
#pragma once

#include "query/filter/filter.h"

/* A sample that passes, with the frames that are shown. */
typedef struct {
  OpfSample sample; /* with its weight in the time range */
  OpfThreadState state;
  GArray *locations; /* of OpfLocationId, outermost first */
} RefSample;

/* A random profile with waits, several runs, and samples that lack a thread or a CPU. */
OpfProfile *ref_random_profile(guint32 seed);
OpfQuery *ref_random_query(const OpfProfile *profile, GRand *random);

/* Of RefSample. */
GArray *ref_samples(const OpfProfile *profile, const OpfQuery *query);

OpfFunctionId ref_function(const OpfProfile *profile, const RefSample *sample, guint i);

/* The title of the sample's group. The caller frees. */
char *ref_group(const OpfProfile *profile, const RefSample *sample, OpfSeparation separation);

/* Sums are tables from text to a number. Adding zero makes no entry. */
GHashTable *ref_sums_new(void);
void ref_add(GHashTable *sums, double amount, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds `amount` once for each key of `keys`, which it then empties. */
void ref_add_each(GHashTable *sums, double amount, GHashTable *keys);
void ref_assert_equal(GHashTable *found, GHashTable *expected);
