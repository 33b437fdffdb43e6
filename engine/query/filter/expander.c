#include "config.h"

#include "query/filter/expander.h"

#include <glib/gi18n.h>

#include "base/column.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "model/folding.h"
#include "model/own-code.h"
#include "query/filter/recursion.h"
#include "query/preorder.h"
#include "query/work.h"

/* What the queries and the views take for a stack, or for one inlined frame of it. */
#define ROW_VIEW_BYTES 200

/* The rows so far. Each follows its parent, but they are not yet in preorder. */
typedef struct {
  OpfColumn parents, locations, frames; /* of guint32 */
  guint32 *by_stack;
} Draft;

static void draft_clear(Draft *draft)
{
  opf_column_clear(&draft->parents);
  opf_column_clear(&draft->locations);
  opf_column_clear(&draft->frames);
  g_free(draft->by_stack);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

static guint32 *items(const OpfColumn *column)
{
  return column->data;
}

static guint32 draft_add(Draft *draft, guint32 parent, OpfLocationId location, OpfFrameId frame)
{
  OPF_COLUMN_PUSH(&draft->parents, guint32, parent);
  OPF_COLUMN_PUSH(&draft->locations, guint32, location);
  OPF_COLUMN_PUSH(&draft->frames, guint32, frame);
  return (guint32)draft->parents.length - 1;
}

static Draft draft_new(const OpfProfile *profile)
{
  Draft draft = {.by_stack = g_new0(guint32, (gsize)profile->n_stacks + 1)};
  draft_add(&draft, OPF_NONE, OPF_NONE, OPF_NONE);
  return draft;
}

static void draft_finish(Draft *draft, const guint32 *ranks, OpfExpandedStacks *result)
{
  guint32 n_rows = (guint32)draft->parents.length;
  const guint32 *parents = items(&draft->parents);
  g_auto(OpfPreorder) order = opf_preorder(parents, ranks, n_rows);
  OpfExpandedStack *stacks = g_new(OpfExpandedStack, n_rows);

  for (guint32 i = 0; i < n_rows; i++)
    stacks[order.position[i]] = (OpfExpandedStack){
        i == OPF_ROOT ? OPF_NONE : order.position[parents[i]], order.position[i] + order.size[i],
        items(&draft->locations)[i], items(&draft->frames)[i]};
  for (gsize i = 0; i <= result->profile->n_stacks; i++)
    if (draft->by_stack[i] != OPF_NONE)
      draft->by_stack[i] = order.position[draft->by_stack[i]];
  result->rows = stacks;
  result->n_rows = n_rows;
  result->by_stack = g_steal_pointer(&draft->by_stack);
}

typedef enum {
  RULE_DROP = 1 << 0,
  RULE_HIDE = 1 << 1,
  RULE_FOLD = 1 << 2,
  RULE_FOCUS = 1 << 3, /* some focus means this function */
} Rule;

typedef struct {
  const OpfProfile *profile;
  guint8 *rules;      /* by function */
  GPtrArray *focuses; /* of OpfTransform, each to be met under the one before */
  gboolean hides_inlined, folds_interpreter;
  Draft draft;
} Expansion;

static void expansion_clear(Expansion *expansion)
{
  g_free(expansion->rules);
  g_ptr_array_unref(expansion->focuses);
  draft_clear(&expansion->draft);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Expansion, expansion_clear)

static Rule rule_for(const OpfTransform *transform, const OpfProfile *profile, OpfFunctionId id)
{
  const OpfFunction *function = &profile->functions[id];

  switch (transform->kind) {
  case OPF_TRANSFORM_FOCUS:
    return opf_transform_matches(transform, profile, id) ? RULE_FOCUS : 0;
  case OPF_TRANSFORM_DROP:
    return opf_transform_matches(transform, profile, id) ? RULE_DROP : 0;
  case OPF_TRANSFORM_MERGE:
    return opf_transform_matches(transform, profile, id) ? RULE_HIDE : 0;
  case OPF_TRANSFORM_FOLD_MODULE:
    return opf_transform_matches(transform, profile, id) ? RULE_FOLD : 0;
  case OPF_TRANSFORM_HIDE_KERNEL:
    return profile->modules[function->module].kind == OPF_MODULE_KERNEL ? RULE_HIDE : 0;
  case OPF_TRANSFORM_OWN_CODE:
    /* Without its mark, a truncated stack would pass for a whole one, and a wait for work. */
    return opf_function_is_own(profile, id) || !opf_function_is_code(profile, id) ? 0 : RULE_HIDE;
  default:
    return 0;
  }
}

static Expansion expansion_new(const OpfProfile *profile, const OpfQuery *query)
{
  Expansion expansion = {
      .profile = profile,
      .rules = g_new0(guint8, profile->n_functions),
      .focuses = g_ptr_array_new(),
      .hides_inlined = opf_query_has_transform(query, OPF_TRANSFORM_HIDE_INLINED),
      .folds_interpreter = !opf_query_has_transform(query, OPF_TRANSFORM_SHOW_INTERPRETER),
      .draft = draft_new(profile),
  };
  for (guint i = 0; i < query->transforms->len; i++) {
    OpfTransform *transform = &g_array_index(query->transforms, OpfTransform, i);
    if (transform->kind == OPF_TRANSFORM_FOCUS)
      g_ptr_array_add(expansion.focuses, transform);
    for (OpfFunctionId function = 0; function < profile->n_functions; function++)
      expansion.rules[function] |= rule_for(transform, profile, function);
  }
  return expansion;
}

/* Extends the stack `expanded` by one location. Returns OPF_NONE if a transform drops it. */
static guint32 descend(Expansion *expansion, guint32 expanded, guint32 *n_focused, OpfLocationId id,
                       OpfFrameId frame, gboolean is_folded)
{
  const OpfProfile *profile = expansion->profile;
  const OpfLocation *location = &profile->locations[id];
  const GPtrArray *focuses = expansion->focuses;
  Draft *draft = &expansion->draft;
  Rule rule = expansion->rules[location->function];

  if (rule & RULE_DROP)
    return OPF_NONE;
  while ((rule & RULE_FOCUS) && *n_focused < focuses->len &&
         opf_transform_matches(focuses->pdata[*n_focused], profile, location->function))
    ++*n_focused;
  if (*n_focused < focuses->len || (rule & RULE_HIDE) || (is_folded && !(rule & RULE_FOCUS)) ||
      (expansion->hides_inlined && location->inlined_into != OPF_NONE))
    return expanded;

  if (expanded != OPF_ROOT && (rule & RULE_FOLD)) {
    OpfFunctionId caller = profile->locations[items(&draft->locations)[expanded]].function;
    if (profile->functions[caller].module == profile->functions[location->function].module)
      return expanded;
  }
  return draft_add(draft, expanded, id, frame);
}

/* Fills `chain` with a frame's locations, the innermost first. Returns their number, at least 1. */
static guint list_inlined(const OpfProfile *profile, OpfFrameId frame,
                          OpfLocationId chain[OPF_MAX_INLINE_DEPTH + 1])
{
  guint length = 0;

  for (OpfLocationId id = profile->frames[frame].location;
       id != OPF_NONE && length <= OPF_MAX_INLINE_DEPTH; id = profile->locations[id].inlined_into)
    chain[length++] = id;
  return length;
}

/* Takes back the frames through which an interpreter came to run a script. */
static guint32 leave_interpreter(const Expansion *expansion, guint32 expanded)
{
  const OpfProfile *profile = expansion->profile;
  const Draft *draft = &expansion->draft;

  while (expanded != OPF_ROOT && expanded != OPF_NONE) {
    OpfFunctionId function = profile->locations[items(&draft->locations)[expanded]].function;
    if (!opf_function_is_interpreter(profile, function) ||
        (expansion->rules[function] & RULE_FOCUS))
      break;
    expanded = items(&draft->parents)[expanded];
  }
  return expanded;
}

static guint32 descend_frame(Expansion *expansion, guint32 expanded, guint32 *n_focused,
                             OpfFrameId frame, gboolean is_folded)
{
  const OpfProfile *profile = expansion->profile;
  OpfLocationId chain[OPF_MAX_INLINE_DEPTH + 1];
  guint length = list_inlined(profile, frame, chain);

  if (expansion->folds_interpreter && opf_frame_is_script(profile, frame))
    expanded = leave_interpreter(expansion, expanded);
  while (length > 0 && expanded != OPF_NONE)
    expanded = descend(expansion, expanded, n_focused, chain[--length], frame,
                       is_folded && expansion->folds_interpreter);
  return expanded;
}

/* A script runs inside a native frame of the interpreter. What is inlined into that frame was
 * called by the script, so where it is shown it comes last. */
typedef struct {
  OpfFrameId host; /* that frame */
  guint32 row;     /* of the script's last frame */
} Script;

static guint32 descend_hosted(Expansion *expansion, guint32 expanded, guint32 *n_focused,
                              OpfStackId id, Script *scripts)
{
  const OpfProfile *profile = expansion->profile;
  const Draft *draft = &expansion->draft;
  const OpfStack *stack = &profile->stacks[id], *outer = &profile->stacks[stack->parent];
  Script *script = &scripts[id];
  OpfLocationId chain[OPF_MAX_INLINE_DEPTH + 1];

  if (opf_frame_is_script(profile, outer->frame) && outer->parent != OPF_NONE) {
    *script = scripts[stack->parent];
  } else {
    *script = (Script){outer->frame, expanded};
    while (script->row != OPF_NONE && items(&draft->frames)[script->row] == script->host &&
           profile->locations[items(&draft->locations)[script->row]].inlined_into != OPF_NONE)
      script->row = items(&draft->parents)[script->row];
  }
  expanded = script->row = descend_frame(expansion, script->row, n_focused, stack->frame, FALSE);
  for (guint length = list_inlined(profile, script->host, chain) - 1;
       length > 0 && expanded != OPF_NONE;)
    expanded = descend(expansion, expanded, n_focused, chain[--length], script->host, FALSE);
  return expanded;
}

static guint64 count_inlined_frames(const OpfProfile *profile)
{
  g_autofree guint32 *depths = g_new(guint32, profile->n_locations);
  guint64 n_inlined = 0;

  for (OpfLocationId id = 0; id < profile->n_locations; id++) {
    OpfLocationId outer = profile->locations[id].inlined_into;
    depths[id] = outer == OPF_NONE ? 0 : depths[outer] + 1;
  }
  for (OpfStackId stack = 0; stack < profile->n_stacks; stack++)
    n_inlined += depths[profile->frames[profile->stacks[stack].frame].location];
  return n_inlined;
}

static gboolean check_room(const Expansion *expansion, GError **error)
{
  guint64 n_inlined = expansion->hides_inlined ? 0 : count_inlined_frames(expansion->profile);

  if (n_inlined > OPF_MAX_INLINED_FRAMES)
    return opf_fail(error, OPF_ERROR_LIMIT,
                    _("The stacks hold more than %u inlined frames. Hide inlined frames to see the "
                      "profile."),
                    OPF_MAX_INLINED_FRAMES);
  return opf_memory_check((expansion->profile->n_stacks + n_inlined) * ROW_VIEW_BYTES, error);
}

gboolean opf_expand_stacks(OpfExpandedStacks *result, const OpfQuery *query,
                           GCancellable *cancellable, GError **error)
{
  const OpfProfile *profile = result->profile;
  g_auto(Expansion) expansion = expansion_new(profile, query);
  /* Both by stack plus one, so that OPF_NONE has the first place. */
  g_autofree guint32 *n_focused = g_new0(guint32, (gsize)profile->n_stacks + 1);
  guint32 *by_stack = expansion.draft.by_stack;
  g_autofree guint8 *is_folded = opf_find_folded_stacks(profile);
  g_autofree Script *scripts =
      expansion.folds_interpreter ? NULL : g_new0(Script, profile->n_stacks);

  if (!check_room(&expansion, error))
    return FALSE;
  for (OpfStackId stack = 0; stack < profile->n_stacks; stack++) {
    if (opf_should_stop(stack, cancellable, error))
      return FALSE;
    guint32 parent = profile->stacks[stack].parent + 1;
    n_focused[stack + 1] = n_focused[parent];
    if (scripts && parent != 0 && opf_frame_is_script(profile, profile->stacks[stack].frame))
      by_stack[stack + 1] =
          descend_hosted(&expansion, by_stack[parent], &n_focused[stack + 1], stack, scripts);
    else
      by_stack[stack + 1] = descend_frame(&expansion, by_stack[parent], &n_focused[stack + 1],
                                          profile->stacks[stack].frame, is_folded[stack]);
  }
  for (gsize i = 0; i <= profile->n_stacks; i++)
    if (n_focused[i] < expansion.focuses->len)
      by_stack[i] = OPF_NONE;
  if (opf_query_has_transform(query, OPF_TRANSFORM_COLLAPSE_RECURSION))
    opf_collapse_recursion(profile, items(&expansion.draft.parents),
                           items(&expansion.draft.locations),
                           (guint32)expansion.draft.parents.length);
  draft_finish(&expansion.draft, NULL, result);
  return TRUE;
}

/* The child of a merged row for a function. If there is none, the caller adds it at the end. Most
 * rows directly follow their parents and are found there, which keeps `children` small. */
static guint32 find_merged(const OpfProfile *profile, const Draft *draft, OpfIdMap *children,
                           guint32 parent, OpfFunctionId function)
{
  guint32 next = parent + 1, length = (guint32)draft->parents.length;

  if (next == length)
    return OPF_NONE;
  if (items(&draft->parents)[next] == parent &&
      profile->locations[items(&draft->locations)[next]].function == function)
    return next;

  guint32 found = opf_id_map_get(children, opf_id_pair(parent, function));
  if (found == OPF_NONE)
    opf_id_map_set(children, opf_id_pair(parent, function), length);
  return found;
}

gboolean opf_merge_stacks(OpfExpandedStacks *result, const OpfExpandedStacks *stacks,
                          const guint32 *function_ranks, GCancellable *cancellable, GError **error)
{
  const OpfProfile *profile = stacks->profile;
  g_auto(Draft) draft = draft_new(profile);
  g_auto(OpfIdMap) children = {0};
  g_autofree guint32 *merged = g_new0(guint32, stacks->n_rows);
  g_autofree guint32 *ranks = g_new0(guint32, stacks->n_rows);

  for (guint32 i = 1; i < stacks->n_rows; i++) {
    if (opf_should_stop(i, cancellable, error))
      return FALSE;
    const OpfExpandedStack *expanded = &stacks->rows[i];
    const OpfLocation *location = &profile->locations[expanded->location];

    merged[i] =
        find_merged(profile, &draft, &children, merged[expanded->parent], location->function);
    if (merged[i] == OPF_NONE) {
      merged[i] = draft_add(&draft, merged[expanded->parent], expanded->location, expanded->frame);
      ranks[merged[i]] = function_ranks[location->function];
    } else if (location->inlined_into == OPF_NONE) {
      items(&draft.locations)[merged[i]] = expanded->location;
    }
  }
  for (gsize i = 0; i <= profile->n_stacks; i++)
    draft.by_stack[i] = stacks->by_stack[i] == OPF_NONE ? OPF_NONE : merged[stacks->by_stack[i]];
  draft_finish(&draft, ranks, result);
  return TRUE;
}
