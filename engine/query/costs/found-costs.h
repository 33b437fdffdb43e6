/* How much of a live filter's weight has certain frames in its stacks. */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  const guint8 *functions;           /* a flag for each */
  guint8 waits[OPF_N_THREAD_STATES]; /* for the nodes of OPF_NODE_WAIT */
} OpfSought;

typedef struct {
  double all, found;
} OpfFoundCost;

/* Returns an OpfFoundCost for each group of the query's separation, by its id plus one. */
GArray *opf_found_costs(const OpfFilter *filter, const OpfSought *sought, GCancellable *cancellable,
                        GError **error);
