/* How much of one of the heap's events each owner has: see query/memory/owners.h. Private to
 * engine/query. */
#pragma once

#include "query/filter/filter.h"

/* By location plus one. The caller frees. */
double *opf_owner_weights(const OpfFilter *filter, GCancellable *cancellable, GError **error);
