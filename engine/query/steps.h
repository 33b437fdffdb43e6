/* A profile's stacks as the user sees them: inlined functions expanded and transforms applied.
 * Immutable, reference counted, and readable from any thread. */
#pragma once

#include <gio/gio.h>

#include "query/query.h"

/* Step 0 stands for no frame at all: it is the outermost steps' parent, and the empty stack. */
#define OPF_ROOT 0

/* One function in one stack. Steps are in preorder, so those under step `i` are the ones from
 * `i + 1` up to its `end`. Equal paths may have several steps. */
typedef struct {
  guint32 parent; /* OPF_NONE in the root, like `location` and `frame` */
  guint32 end;
  OpfLocationId location; /* the function, and the line that runs or makes the call */
  OpfFrameId frame;
} OpfStep;

typedef struct {
  OpfProfile *profile;
  const OpfStep *steps;
  guint32 n_steps;
  const guint32 *stack_steps; /* use opf_steps_of_stack() */
} OpfSteps;

/* Shares the result with any that is still in use for this profile and these transforms. */
OpfSteps *opf_steps_get(const OpfProfile *profile, const OpfQuery *query, GCancellable *cancellable,
                        GError **error);
void opf_steps_unref(OpfSteps *steps);

/* The innermost step of a stack, which may be OPF_NONE. Returns OPF_NONE if it is dropped. */
static inline guint32 opf_steps_of_stack(const OpfSteps *steps, OpfStackId stack)
{
  return steps->stack_steps[(guint32)(stack + 1)];
}

/* OPF_NONE for the root. */
static inline OpfFunctionId opf_steps_function(const OpfSteps *steps, guint32 step)
{
  OpfLocationId location = steps->steps[step].location;
  return location == OPF_NONE ? OPF_NONE : steps->profile->locations[location].function;
}

/* For each step, the innermost location on a line of own code in its path, or OPF_NONE. The caller
 * frees. */
OpfLocationId *opf_nearest_own_lines(const OpfSteps *steps);

/* Whether `typed` is a function's whole name or one of its shortened forms. */
gboolean opf_name_matches(const char *typed, const char *name);

/* Whether a transform that names a function or a module means this function. */
gboolean opf_transform_matches(const OpfTransform *transform, const OpfProfile *profile,
                               OpfFunctionId function);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfSteps, opf_steps_unref)
