/* The parts of a comparison that have a file of their own. Private to engine/query. */
#pragma once

#include "query/compare/compare.h"

/* Both need the comparison's filters and ids, and no more. */
GArray *opf_compare_figures(const OpfComparison *comparison);
OpfMainChange opf_find_main_change(const OpfComparison *comparison);

/* The comparison's id for a function of one of its two filters. OPF_NONE stays as it is. */
static inline guint32 opf_comparison_id(const OpfComparison *comparison, const OpfFilter *side,
                                        OpfFunctionId function)
{
  return side == comparison->after || function == OPF_NONE ? function
                                                           : comparison->before_ids[function];
}

/* Adds a cost to the half of a change that belongs to one of the two filters. */
static inline void opf_change_add(OpfChange *change, const OpfComparison *comparison,
                                  const OpfFilter *side, OpfCost cost)
{
  opf_cost_add(side == comparison->after ? &change->after : &change->before, cost);
  change->variance += opf_cost_variance(side, cost);
}

static inline OpfChange opf_whole_change(const OpfComparison *comparison)
{
  OpfChange change = {0};

  opf_change_add(&change, comparison, comparison->before, comparison->before->cost);
  opf_change_add(&change, comparison, comparison->after, comparison->after->cost);
  return change;
}
