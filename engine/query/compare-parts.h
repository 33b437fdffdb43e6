/* The parts of a comparison that have a file of their own. Private to engine/query. */
#pragma once

#include "query/compare.h"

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

/* The half of a change that belongs to one of the two filters. */
static inline OpfCost *opf_change_side(OpfChange *change, const OpfComparison *comparison,
                                       const OpfFilter *side)
{
  return side == comparison->after ? &change->after : &change->before;
}
