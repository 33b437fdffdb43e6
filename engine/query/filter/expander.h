/* Makes the tables of query/filter/expanded-stacks.h. Private to engine/query. */
#pragma once

#include "query/filter/expanded-stacks.h"

/* These fill in all of `result` but its profile, which must be set. */
gboolean opf_expand_stacks(OpfExpandedStacks *result, const OpfQuery *query,
                           GCancellable *cancellable, GError **error);
gboolean opf_merge_stacks(OpfExpandedStacks *result, const OpfExpandedStacks *stacks,
                          const guint32 *function_ranks, GCancellable *cancellable, GError **error);

/* Each function's place among the sorted names. The caller frees. */
guint32 *opf_rank_functions(const OpfProfile *profile);

/* Expanded stacks in which equal paths of functions are one, and siblings are in the order of
 * `ranks`. A row's location is not inlined if any that it stands for is not. */
typedef struct {
  OpfExpandedStacks stacks;
  guint32 *ranks; /* of the functions' names */
} OpfMergedStacks;

/* Made when first asked for, and kept as long as `stacks`. */
const OpfMergedStacks *opf_expanded_stacks_merged(const OpfExpandedStacks *stacks,
                                                  GCancellable *cancellable, GError **error);
