/* Makes the tables of query/steps.h. Private to engine/query. */
#pragma once

#include "query/steps.h"

/* These fill in all of `result` but its profile, which must be set. */
gboolean opf_steps_expand(OpfSteps *result, const OpfQuery *query, GCancellable *cancellable,
                          GError **error);
gboolean opf_steps_merge(OpfSteps *result, const OpfSteps *steps, const guint32 *function_ranks,
                         GCancellable *cancellable, GError **error);

/* Steps in which equal paths of functions are one, and siblings are in the order of `ranks`. A
 * step's location is not inlined if any that it stands for is not. */
typedef struct {
  OpfSteps steps;
  guint32 *ranks; /* of the functions' names */
} OpfMergedSteps;

/* Made when first asked for, and kept as long as `steps`. */
const OpfMergedSteps *opf_steps_merged(const OpfSteps *steps, GCancellable *cancellable,
                                       GError **error);
