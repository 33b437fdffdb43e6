/* Finds what the thread that a wait was for did meanwhile. */
#pragma once

#include "query/account/ballot.h"
#include "query/account/waits.h"

/* Who was seen to wait, by row. */
typedef struct {
  const OpfBallot *functions, *threads;
} OpfWaiters;

/* Sets each row's `holder_site`. `rows_by_stack` leads from a wait's stack to its row, for the
 * waits that have a holder. */
gboolean opf_find_holder_sites(OpfWaits *waits, const OpfIdMap *rows_by_stack,
                               const OpfWaiters *waiters, GCancellable *cancellable,
                               GError **error);
