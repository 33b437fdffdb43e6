/* The rows of a table of costs for a live filter. Private to engine/query. */
#pragma once

#include "query/costs/costs.h"

typedef struct {
  guint32 group; /* as the id of an OpfGroup */
  OpfCostRow row;
} OpfGroupRow;

/* Adds up the rows that have the same group and id. */
typedef struct {
  GArray *rows; /* of OpfGroupRow */
  OpfIdMap indexes;
} OpfRowSums;

OpfRowSums opf_row_sums_new(void);
void opf_row_sums_add(OpfRowSums *sums, guint32 group, OpfCostRow row);
void opf_row_sums_clear(OpfRowSums *sums);

/* Returns OpfGroupRow items: the rows of each group that has samples. OPF_BY_GROUP gives each
 * group one row, with its own id. */
GArray *opf_live_tally(const OpfFilter *filter, OpfCostKey key, OpfSeparation separation,
                       GCancellable *cancellable, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfRowSums, opf_row_sums_clear)
