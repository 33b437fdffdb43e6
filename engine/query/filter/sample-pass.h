/* The loop over samples that a filter change waits for. Private to engine/query/filter. */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  const OpfSamples *samples;
  const guint8 *threads, *cpus; /* as in the filter */
  OpfCost *sums;                /* by stack plus one */
  gsize n_sums;
  GCancellable *cancellable;
  gboolean is_exact; /* the samples have the same sum in any order */
} OpfSamplePass;

/* Adds the samples between two indexes, or takes them away if `to` is the lower one. */
void opf_pass_between(const OpfSamplePass *pass, gsize from, gsize to);
