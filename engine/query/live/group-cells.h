/* A batch's sums by stack, once for each group of a separation. Private to engine/query. */
#pragma once

#include "query/live/running.h"

typedef struct {
  OpfCell cell;
  guint32 group; /* as the id of an OpfGroup */
} OpfGroupCell;

/* Returns OpfGroupCell items by the batch's separation, with those of each group side by side. */
GArray *opf_batch_group_cells(const OpfBatch *batch, GError **error);

/* As opf_filter_new_of_cells(). */
OpfFilter *opf_filter_new_of_group_cells(const OpfProfile *profile, const OpfQuery *query,
                                         const OpfGroupCell *cells, guint length, GError **error);
