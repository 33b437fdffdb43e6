/* The code that most of a weight is in. */
#pragma once

#include "query/account/code-weights.h"

typedef struct {
  OpfFunctionId function;
  double weight;
  OpfLocationId line; /* its hottest line of own code, or OPF_NONE */
  double line_weight;
} OpfHotCode;

/* The heaviest functions, first to last, as OpfHotCode. `weights` are of OpfCodeWeight, and each is
 * charged to its site. */
GArray *opf_hot_functions(const OpfProfile *profile, const GArray *weights, guint limit);

/* Sorts and shortens an array of OpfHotCode, and returns it. */
GArray *opf_keep_heaviest_code(GArray *found, guint limit);
