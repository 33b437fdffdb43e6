/* How each function changed, and whether by more than noise. */
#pragma once

#include "query/compare/sides.h"

typedef struct {
  guint32 id; /* see opf_comparison_function(); OPF_NONE for the samples without a frame */
  OpfChange self, total;
  /* Set by opf_find_main_change() if own code calls it in a library, so that it is charged with all
   * that it calls. */
  gboolean is_entry;
} OpfFunctionChange;

/* Returns OpfFunctionChange items, the largest change in self cost first, and sets `whole` to the
 * change in all samples together. */
GArray *opf_compare_function_costs(const OpfSides *sides, OpfChange *whole,
                                   GCancellable *cancellable, GError **error);
