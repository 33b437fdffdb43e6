/* A comparison of the user's own functions. */
#pragma once

#include "query/compare/compare.h"

/* Like `whole`, which was made of the same arguments, but the self cost of each own function
 * includes the library code that it calls. */
OpfComparison *opf_own_comparison_new(const OpfComparison *whole, const OpfProfile *before,
                                      const OpfProfile *after, const OpfQuery *query,
                                      GCancellable *cancellable, GError **error);

/* Whether either run has samples in or under a function of the user's. */
gboolean opf_comparison_has_own_code(const OpfComparison *comparison);
