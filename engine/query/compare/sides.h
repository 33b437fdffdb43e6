/* The two sides of a comparison, ready to be set against each other. */
#pragma once

#include "query/compare/matching.h"
#include "query/compare/noise.h"
#include "query/compare/overlap.h"

enum {
  OPF_BEFORE,
  OPF_AFTER,
  OPF_N_SIDES,
};

typedef struct {
  const OpfFilter *filters[OPF_N_SIDES];
  const OpfRepeats *repeats[OPF_N_SIDES];
  gboolean is_by_run;        /* weights are those of a mean run, and not sums */
  const guint32 *before_ids; /* see query/compare/matching.h */
  OpfUnshared unshared;
} OpfSides;

/* The comparison's id for a function of one side. OPF_NONE stays as it is. */
static inline guint32 opf_sides_id(const OpfSides *sides, guint side, OpfFunctionId function)
{
  return side == OPF_AFTER || function == OPF_NONE ? function : sides->before_ids[function];
}

/* The number of runs that a side's weights are the mean of. */
static inline guint opf_sides_n_runs(const OpfSides *sides, guint side)
{
  return sides->is_by_run ? sides->repeats[side]->length : 1;
}

static inline void opf_change_add(OpfChange *change, guint side, OpfCost cost)
{
  opf_cost_add(side == OPF_AFTER ? &change->after : &change->before, cost);
}
