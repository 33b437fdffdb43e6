/* The stacks that are not whole, and what to say about them. */
#pragma once

#include "model/cuts.h"
#include "model/profile.h"

typedef struct {
  guint64 n_samples; /* of all events */
  /* The rest is about the event that has the largest share of its weight in them. */
  double share;
  OpfCut cause;       /* the most common one */
  OpfModuleId module; /* in which most stacks of that cause end, or OPF_NONE */
} OpfCutStacks;

/* Reads every sample. */
OpfCutStacks opf_cut_stacks_count(const OpfProfile *profile);

/* Translated sentences. The caller frees the first; the second is "" if nothing helps. */
char *opf_cut_stacks_message(const OpfProfile *profile, const OpfCutStacks *cuts);
const char *opf_cut_stacks_remedy(const OpfProfile *profile, const OpfCutStacks *cuts);

/* Whether that remedy is to copy more of the stack. */
gboolean opf_cut_stacks_want_larger_copy(const OpfCutStacks *cuts);

/* Time that no sample fell in has no stack, and has warnings of its own. */
static inline double opf_sampled_weight(const OpfSamples *samples, gsize i)
{
  return opf_samples_count(samples, i) > 0 ? opf_samples_weight(samples, i) : 0;
}
