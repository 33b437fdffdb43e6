/* Two profiles side by side, in absolute weights: shares would hide that a program became faster.
 * Immutable and reference counted. present/messages/comparison-text.h puts it into words. */
#pragma once

#include "query/compare/figures.h"
#include "query/compare/group-changes.h"
#include "query/compare/main-change.h"
#include "query/timing/stalls.h"
#include "query/tree/tree.h"

typedef struct {
  OpfFilter *before,
      *after; /* of what both saw, in a mean run, with the ids of the profiles given */
  OpfSides sides;
  OpfUnfairness unfairness;
  OpfChange whole;
  GArray *functions;         /* of OpfFunctionChange, the largest change in self cost first */
  OpfGroupChanges *by_group; /* as the query separates */
  /* Of OpfFigureChange. The first leads: the elapsed time of commands that ran to their end, unless
   * the query asks about a part of them or about something other than time. */
  GArray *figures;
  OpfMainChange main_change;
  gboolean is_in_kernel;          /* no function is named, as the change is in unseen kernel time */
  OpfStalls *stalls[OPF_N_SIDES]; /* NULL unless both sides looked for them */
} OpfComparison;

/* The query is one for `after`; its threads are looked up in `before` by name. Profiles with
 * nothing in common are refused with OPF_ERROR_UNSUPPORTED. */
OpfComparison *opf_comparison_new(const OpfProfile *before, const OpfProfile *after,
                                  const OpfQuery *query, GCancellable *cancellable, GError **error);
OpfComparison *opf_comparison_ref(const OpfComparison *comparison);
void opf_comparison_unref(OpfComparison *comparison);

/* The figure that leads, or NULL if there is none. */
const OpfFigureChange *opf_comparison_lead(const OpfComparison *comparison);

/* The figure of this kind, or the first counter; or NULL. */
const OpfFigureChange *opf_comparison_figure(const OpfComparison *comparison, OpfFigureKind kind);

/* Whether there were enough runs to measure the spread between them. */
gboolean opf_comparison_knows_spread(const OpfComparison *comparison);

/* Whether it cannot tell if there is a change, and more runs of the command might. */
gboolean opf_comparison_is_unsure(const OpfComparison *comparison);

/* Turns `id` into a function's id in the profile that is returned: `after`, if that has it. */
const OpfProfile *opf_comparison_function(const OpfComparison *comparison, guint32 *id);

/* One side's tree, separated as far as opf_comparable_separation() allows. */
OpfTree *opf_comparison_side_tree(const OpfComparison *comparison, guint side,
                                  OpfSeparation separation, GCancellable *cancellable,
                                  GError **error);

/* The differential tree, from the trees of the two sides. It has the stacks of both
 * runs, each as wide as in the run where it cost more, so that what vanished shows as well as what
 * is new. */
OpfTree *opf_comparison_tree(const OpfComparison *comparison, const OpfTree *before,
                             const OpfTree *after);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfComparison, opf_comparison_unref)
