/* The rows of a table of costs for a live filter. Private to engine/query. */
#pragma once

#include "query/costs/costs.h"

typedef struct {
  guint32 group; /* as the id of an OpfGroup */
  OpfCostRow row;
  guint32 sampled_id; /* a line has several locations, and `row` may have one without samples */
} OpfGroupRow;

/* Adds up the rows that have the same group and id. */
typedef struct {
  GArray *rows; /* of OpfGroupRow */
  OpfIdMap indexes;
} OpfRowSums;

OpfRowSums opf_row_sums_new(void);
void opf_row_sums_add(OpfRowSums *sums, OpfGroupRow added);
void opf_row_sums_clear(OpfRowSums *sums);

/* Returns OpfGroupRow items: the rows of each group that has samples. OPF_BY_GROUP gives each
 * group one row, with its own id. */
GArray *opf_live_tally(const OpfFilter *filter, OpfCostKey key, OpfSeparation separation,
                       GCancellable *cancellable, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfRowSums, opf_row_sums_clear)
