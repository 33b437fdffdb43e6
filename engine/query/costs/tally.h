/* Adds up costs by function, module or line, over and over for different cells. Private to
 * engine/query. */
#pragma once

#include "query/costs/costs.h"

typedef struct OpfTally OpfTally;

OpfTally *opf_tally_new(const OpfExpandedStacks *stacks, OpfCostKey key);
void opf_tally_free(OpfTally *tally);

/* Returns the OpfCostRow items that have samples, valid until the next call. A row has the same id
 * in every call. */
const GArray *opf_tally_add_up(OpfTally *tally, const OpfCell *cells, gsize n_cells);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfTally, opf_tally_free)
