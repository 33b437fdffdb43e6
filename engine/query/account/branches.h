/* The large branches of the call tree, for a run in which no function stands out. */
#pragma once

#include "query/account/hot-code.h"
#include "query/account/run-account.h"

/* The time in interpreters without names never counts. */
typedef struct {
  const OpfFilter *filter;
  const OpfRunAccount *account;
  gboolean is_explained; /* the account's running time counts, and not the filter's weights */
  gboolean without_kernel;
} OpfBranchWeights;

/* The functions under which the weight first splits into large branches, with their totals, as
 * OpfHotCode. Where it splits only into small ones, that is the last function that holds them all.
 * Known phases take their place where they have much of the weight: see phases.h. */
GArray *opf_big_branches(const OpfBranchWeights *weights, guint limit, GCancellable *cancellable,
                         GError **error);
