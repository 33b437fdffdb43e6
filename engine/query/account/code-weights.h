/* Weights by all that the findings want to know of a stack. There are about as many kinds of stack
 * as sampled lines, however many stacks there are. */
#pragma once

#include "base/column.h"
#include "query/live/running.h"

typedef struct {
  /* The innermost location in a function of the user's, else the innermost that is code, else
   * OPF_NONE. */
  OpfLocationId site;
  guint8 part;         /* the OpfAccountPart of a thread that runs there */
  guint8 interpreter;  /* see interpreted.h */
  guint8 is_unsampled; /* the last frame has OPF_FUNCTION_UNSAMPLED */
} OpfStackKind;

static inline guint64 opf_stack_kind_key(OpfStackKind kind)
{
  return opf_id_pair(kind.site,
                     (guint32)(kind.part << 16 | kind.interpreter << 8 | kind.is_unsampled));
}

/* Tells the kinds of some expanded stacks, which must outlive it. */
typedef struct OpfKindFinder OpfKindFinder;

OpfKindFinder *opf_kind_finder_new(const OpfExpandedStacks *stacks);
void opf_kind_finder_free(OpfKindFinder *finder);

/* `stack` is of the expanded stacks' profile, and was not dropped. */
OpfStackKind opf_kind_finder_find(const OpfKindFinder *finder, OpfStackId stack,
                                  OpfAccountPart part);

/* The kind of each cell. `filter` is made of the batch's cells. The caller frees. */
OpfStackKind *opf_kinds_of_batch(const OpfBatch *batch, const OpfFilter *filter);

typedef struct {
  OpfStackKind kind;
  double weight;
} OpfCodeWeight;

/* All zeros is an empty one. */
typedef struct {
  OpfColumn list; /* of OpfCodeWeight */
  OpfIdMap indexes;
} OpfCodeWeights;

void opf_code_weights_add(OpfCodeWeights *weights, OpfStackKind kind, double weight);
OpfCodeWeights opf_code_weights_copy(const OpfCodeWeights *weights);
void opf_code_weights_clear(OpfCodeWeights *weights);

/* A new array of its OpfCodeWeight items. */
GArray *opf_code_weights_list(const OpfCodeWeights *weights);

/* The same for a filter's samples. `parts` are of its profile. */
GArray *opf_code_weights_of_filter(const OpfFilter *filter, const OpfAccountParts *parts,
                                   GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfKindFinder, opf_kind_finder_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfCodeWeights, opf_code_weights_clear)
