/* The heap's levels over time: in all, and for each owner. */
#pragma once

#include "query/filter/filter.h"
#include "query/memory/levels.h"

typedef struct {
  OpfLocationId owner; /* see query/memory/owners.h; may be OPF_NONE */
  OpfLevels levels;
} OpfHeapHolder;

typedef struct {
  OpfLevels total;
  GArray *holders;   /* of OpfHeapHolder */
  gboolean is_whole; /* no part of a process's heap is filtered out */
} OpfHeapLedger;

/* Only the filter's threads and transforms count. With a live filter it reads only the holdings
 * that are new or recent. Clear the ledger even if it fails. */
gboolean opf_heap_ledger_init(OpfHeapLedger *ledger, const OpfFilter *filter,
                              GCancellable *cancellable, GError **error);
void opf_heap_ledger_clear(OpfHeapLedger *ledger);
