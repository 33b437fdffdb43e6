/* Two runs side by side, in absolute weights: shares would hide that a program became faster.
 * Immutable and reference counted. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/tree/tree.h"

typedef struct {
  guint32 id; /* see opf_comparison_function(); OPF_NONE for the samples without a frame */
  OpfChange self, total;
} OpfFunctionChange;

/* The change in something that was measured for the whole run. */
typedef struct {
  char *name;  /* for programs: an event, a counter, "elapsed", "user" or "system" */
  char *title; /* for people, like `verdict` */
  const char *unit;
  double before, after;
  gboolean is_noise;
  char *verdict; /* "2.41 s to 190 ms, 12.7 times faster" */
} OpfFigureChange;

/* The place that changed most. Library code is charged to the call that led into it. */
typedef struct {
  guint32 id;        /* as in OpfFunctionChange; OPF_NONE if nothing changed beyond noise */
  guint32 caller_id; /* the own function that calls it, or OPF_NONE */
  OpfChange change;
  char *sentence; /* plain text; "" if there are no samples */
} OpfMainChange;

typedef struct {
  OpfFilter *before, *after;
  guint32 *before_ids; /* see query/compare/matching.h */
  GArray *functions;   /* of OpfFunctionChange, the largest change in self cost first */
  GArray *figures;     /* of OpfFigureChange: any sampled event first, then times and counters */
  OpfMainChange main_change;
} OpfComparison;

/* The query is one for `after`; its threads are looked up in `before` by name. Profiles with no
 * event in common are refused with OPF_ERROR_UNSUPPORTED. */
OpfComparison *opf_comparison_new(const OpfProfile *before, const OpfProfile *after,
                                  const OpfQuery *query, GCancellable *cancellable, GError **error);
OpfComparison *opf_comparison_ref(const OpfComparison *comparison);
void opf_comparison_unref(OpfComparison *comparison);

/* Turns `id` into a function's id in the profile that is returned: `after`, if that has it. */
const OpfProfile *opf_comparison_function(const OpfComparison *comparison, guint32 *id);

/* The differential tree, from the trees of the comparison's two filters. It has the stacks of both
 * runs, each as wide as in the run where it cost more, so that what vanished shows as well as what
 * is new. */
OpfTree *opf_comparison_tree(const OpfComparison *comparison, const OpfTree *before,
                             const OpfTree *after);

/* The functions, in the same order. People see total costs if `shows_totals`, else self costs. */
OpfSheet *opf_comparison_sheet(const OpfComparison *comparison, gboolean shows_totals);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfComparison, opf_comparison_unref)
