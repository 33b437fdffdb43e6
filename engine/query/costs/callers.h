/* Who calls a function, and whom it calls. A sample counts once in each row. */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  OpfFunctionId function;
  OpfLocationId site; /* the heaviest place where the call is made, in the calling function */
  double weight;
  double calls; /* exactly, or 0 if the profile does not count calls */
} OpfCall;

/* The arrays hold OpfCall items, heaviest first. */
typedef struct {
  OpfFunctionId function;
  double self, total;
  GArray *callers, *callees;
  /* The nearest lines of own code that lead to the function, through any library code between. */
  GArray *own_lines;
} OpfCallers;

OpfCallers *opf_callers_new(const OpfFilter *filter, OpfFunctionId function,
                            GCancellable *cancellable, GError **error);

/* The same for every function at once: OpfCallers by function, NULL for those without samples. */
GPtrArray *opf_callers_new_for_all(const OpfFilter *filter, GCancellable *cancellable,
                                   GError **error);
void opf_callers_free(OpfCallers *callers);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfCallers, opf_callers_free)
