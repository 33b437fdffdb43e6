/* Splits a table of costs by a separation, for its columns. Private to engine/query. */
#pragma once

#include "query/costs/tally.h"

typedef struct {
  char *name;
  guint32 group; /* its id, or OPF_OTHER_GROUPS */
  GArray *rows;  /* of OpfCostRow */
} OpfGroupShare;

/* Returns OpfGroupShare items: one for each of the heaviest groups, and one for all others. `tally`
 * is that of the table, or NULL if the filter is live. */
GArray *opf_group_shares(const OpfFilter *filter, OpfCostKey key, OpfTally *tally,
                         OpfSeparation separation, GCancellable *cancellable, GError **error);
