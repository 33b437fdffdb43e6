/* The code that a stall is blamed on. Private to engine/query/timing. */
#pragma once

#include "model/profile.h"

typedef struct {
  OpfStackId stack;
  double weight;
} OpfWeighedStack;

typedef struct OpfSiteFinder OpfSiteFinder;

/* The profile must outlive it. */
OpfSiteFinder *opf_site_finder_new(const OpfProfile *profile);
void opf_site_finder_free(OpfSiteFinder *finder);

/* Returns the hottest line of the innermost function that has half of the weight under it, or
 * OPF_NONE. The user's own functions come first. If it is one of those, `callee` may get a
 * library's function that has half of the weight too; it is OPF_NONE otherwise. */
OpfLocationId opf_site_finder_find(OpfSiteFinder *finder, const OpfWeighedStack *stacks,
                                   guint n_stacks, OpfFunctionId *callee);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfSiteFinder, opf_site_finder_free)
