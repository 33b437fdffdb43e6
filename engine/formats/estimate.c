#include "formats/estimate.h"

#include <math.h>

/* The ways to reach a function multiply with each level, so each keeps only the likeliest. */
#define CONTEXTS_IN_ALL 2000000U
#define MOST_CONTEXTS 1024U

/* A stack that a function is called from, and the share of its cost that falls to it. */
typedef struct {
  OpfStackId stack;
  double share;
} Context;

typedef struct {
  OpfFunctionId caller; /* or OPF_NONE */
  OpfFunctionId callee;
  OpfFrameId site;
  double weight;
} Call;

typedef enum {
  UNSEEN,
  OPEN, /* its callers are being worked out, so a call from it closes a cycle */
  DONE,
} State;

typedef struct {
  guint first_call, end_call, next_call; /* the calls to it */
  guint first_context, n_contexts;       /* the heaviest first */
  State state;
  gboolean is_placed;
} Function;

typedef struct {
  OpfBuilder *builder;
  const OpfProfile *profile;
  Function *functions;
  GArray *calls, *contexts;
  guint budget; /* of contexts for one function */
} Graph;

static OpfFunctionId function_of(const OpfProfile *profile, OpfFrameId frame)
{
  return frame == OPF_NONE ? OPF_NONE : opf_profile_outer_location(profile, frame)->function;
}

static int compare_callers(const void *a, const void *b)
{
  const Call *left = a, *right = b;
  return left->caller < right->caller ? -1 : left->caller > right->caller;
}

static int compare_callees(const void *a, const void *b)
{
  const Call *left = a, *right = b;

  if (left->callee != right->callee)
    return left->callee < right->callee ? -1 : 1;
  return left->site < right->site ? -1 : left->site > right->site;
}

/* One call for each site and callee, sorted by callee. */
static GArray *collect_calls(const OpfProfile *profile, OpfEventId event)
{
  GArray *calls = g_array_new(FALSE, FALSE, sizeof(Call));
  guint length = 0;

  for (const OpfArc *arc = profile->arcs; arc < profile->arcs + profile->n_arcs; arc++) {
    Call call = {function_of(profile, arc->caller), function_of(profile, arc->callee), arc->caller,
                 arc->weight};
    if (arc->event == event && arc->weight > 0 && call.caller != call.callee)
      g_array_append_val(calls, call);
  }
  g_array_sort(calls, compare_callees);
  Call *items = (Call *)calls->data;
  for (guint i = 0; i < calls->len; i++) {
    if (length > 0 && compare_callees(&items[length - 1], &items[i]) == 0)
      items[length - 1].weight += items[i].weight;
    else
      items[length++] = items[i];
  }
  return g_array_set_size(calls, length);
}
