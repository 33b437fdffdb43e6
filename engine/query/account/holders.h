/* Finds what the thread that a wait was for did meanwhile. */
#pragma once

#include "query/account/ballot.h"
#include "query/account/waits.h"

/* Sets each row's `holder_site`. `rows_by_stack` leads from a wait's stack to its row, for the
 * waits that have a holder. `takers` has, for each row, the functions that were seen to wait. */
gboolean opf_find_holder_sites(OpfWaits *waits, const OpfIdMap *rows_by_stack,
                               const OpfBallot *takers, GCancellable *cancellable, GError **error);
