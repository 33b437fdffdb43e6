/* A profile's stacks as the user sees them: inlined functions expanded and transforms applied.
 * Immutable, reference counted, and readable from any thread. */
#pragma once

#include <gio/gio.h>

#include "query/filter/query.h"

/* The empty stack, which is the parent of every stack of one function. */
#define OPF_ROOT 0

/* A stack that is one function deeper than its parent. Rows are in preorder, so those under row `i`
 * are the ones from `i + 1` up to its `end`. Equal stacks may have several rows. */
typedef struct {
  guint32 parent; /* OPF_NONE in the root, like `location` and `frame` */
  guint32 end;
  OpfLocationId location; /* the function, and the line that runs or makes the call */
  OpfFrameId frame;
} OpfExpandedStack;

typedef struct {
  OpfProfile *profile;
  const OpfExpandedStack *rows;
  guint32 n_rows;
  const guint32 *by_stack; /* use opf_expanded_of_stack() */
} OpfExpandedStacks;

/* Shares the result with any that is still in use for this profile and these transforms. */
OpfExpandedStacks *opf_expanded_stacks_get(const OpfProfile *profile, const OpfQuery *query,
                                           GCancellable *cancellable, GError **error);
void opf_expanded_stacks_unref(OpfExpandedStacks *stacks);

/* The row for a stack of the profile, which may be OPF_NONE. Returns OPF_NONE if it is dropped. */
static inline guint32 opf_expanded_of_stack(const OpfExpandedStacks *stacks, OpfStackId stack)
{
  return stacks->by_stack[(guint32)(stack + 1)];
}

/* OPF_NONE for the root. */
static inline OpfFunctionId opf_expanded_function(const OpfExpandedStacks *stacks, guint32 expanded)
{
  OpfLocationId location = stacks->rows[expanded].location;
  return location == OPF_NONE ? OPF_NONE : stacks->profile->locations[location].function;
}

/* Whether a row's last function is inlined into its parent's, so that both are one machine frame.
 */
static inline gboolean opf_expanded_is_inlined(const OpfExpandedStacks *stacks,
                                               const OpfExpandedStack *expanded)
{
  const OpfExpandedStack *parent = &stacks->rows[expanded->parent];

  /* Locations lead outward to lower indexes, so this tells a recursive call from an inlined one. */
  return parent->frame == expanded->frame && parent->location < expanded->location;
}

/* For each row, the innermost location in it that is a line of own code, or OPF_NONE. The caller
 * frees. */
OpfLocationId *opf_nearest_own_lines(const OpfExpandedStacks *stacks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfExpandedStacks, opf_expanded_stacks_unref)
