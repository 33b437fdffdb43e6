/* The code that most of a weight is in. `weights` are self weights, by stack plus one. */
#pragma once

#include "query/filter/expanded-stacks.h"

typedef struct {
  OpfFunctionId function;
  double weight;
  OpfLocationId line; /* its hottest line of own code, or OPF_NONE */
  double line_weight;
} OpfHotCode;

/* The heaviest functions, first to last, as OpfHotCode. A stack is charged to its innermost
 * function of the user's, or else to its innermost one. */
GArray *opf_hot_functions(const OpfExpandedStacks *stacks, const double *weights, guint limit);

/* The functions under which the weight first splits into large branches, with their totals. Where
 * it splits only into small ones, that is the last function that holds them all. Known phases
 * take their place where they have much of the weight: see phases.h. */
GArray *opf_big_branches(const OpfExpandedStacks *stacks, const double *weights, guint limit,
                         GCancellable *cancellable, GError **error);
