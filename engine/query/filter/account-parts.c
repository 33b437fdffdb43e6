#include "query/filter/account-parts.h"

#include "base/column.h"
#include "model/changes.h"
#include "model/folding.h"
#include "model/own-code.h"

/* A thread leads if others waited for its end for this share of its life. */
#define LEAST_JOINED_SHARE 0.25

const char *const opf_account_part_names[OPF_N_ACCOUNT_PARTS] = {
    "own", "libraries", "kernel", "not_sampled", "waiting", "preempted", "idle",
};

/* The parts share these with their finder. */
typedef struct {
  OpfColumn running_parts, cause_kinds;
  OpfColumn first_stacks; /* of OpfStackId, by frame: the first with that or a later one */
} Columns;

typedef struct {
  OpfAccountParts parts;
  Columns columns;
} StoredParts;

struct OpfPartsFinder {
  OpfAccountParts *latest; /* or NULL */
  Columns columns;
  OpfColumn has_script; /* of guint8, by stack plus one */
  OpfColumn joined;     /* of double, by thread: how long others waited for its end */
};

static void columns_clear(Columns *columns)
{
  opf_column_clear(&columns->running_parts);
  opf_column_clear(&columns->cause_kinds);
  opf_column_clear(&columns->first_stacks);
}

static OpfAccountPart part_of_function(const OpfProfile *profile, OpfFunctionId id)
{
  const OpfFunction *function = &profile->functions[id];

  if (profile->modules[function->module].kind == OPF_MODULE_KERNEL)
    return OPF_ACCOUNT_KERNEL;
  if (function->flags & OPF_FUNCTION_UNSAMPLED)
    return OPF_ACCOUNT_NOT_SAMPLED;
  return opf_function_is_own(profile, id) ? OPF_ACCOUNT_OWN : OPF_ACCOUNT_LIBRARIES;
}

static guint8 get_byte(const OpfColumn *column, OpfStackId stack)
{
  return ((const guint8 *)column->data)[(guint32)(stack + 1)];
}

/* Changing a byte copies the column, so one that is right is left alone. */
static inline void set_byte(OpfColumn *column, OpfStackId stack, guint8 value)
{
  if ((guint32)(stack + 1) == column->length)
    OPF_COLUMN_PUSH(column, guint8, value);
  else if (get_byte(column, stack) != value)
    ((guint8 *)opf_column_edit(column, 1))[(guint32)(stack + 1)] = value;
}

static gboolean is_folded(OpfPartsFinder *finder, const OpfProfile *profile, OpfStackId id)
{
  const OpfStack *stack = &profile->stacks[id];

  /* No stack before the first script's module had a script. */
  while (finder->has_script.length <= id)
    OPF_COLUMN_PUSH(&finder->has_script, guint8, FALSE);

  gboolean is_under_script = get_byte(&finder->has_script, stack->parent);
  set_byte(&finder->has_script, id, is_under_script || opf_frame_is_script(profile, stack->frame));
  return is_under_script && opf_frame_is_interpreter(profile, stack->frame);
}

static void classify_stacks(OpfPartsFinder *finder, const OpfAccountParts *parts, OpfStackId first)
{
  const OpfProfile *profile = parts->profile;
  Columns *columns = &finder->columns;
  gboolean has_scripts = opf_profile_has_scripts(profile);
  g_autofree guint8 *by_function = g_new(guint8, profile->n_functions);

  for (OpfFunctionId function = 0; function < profile->n_functions; function++)
    by_function[function] = part_of_function(profile, function);
  set_byte(&columns->running_parts, OPF_NONE, OPF_ACCOUNT_NOT_SAMPLED);
  set_byte(&columns->cause_kinds, OPF_NONE, OPF_CAUSE_UNSEEN);
  for (OpfStackId id = first; id < profile->n_stacks; id++) {
    const OpfStack *stack = &profile->stacks[id];
    OpfFunctionId function = profile->locations[profile->frames[stack->frame].location].function;
    const OpfCause *cause =
        profile->functions[function].flags & OPF_FUNCTION_WAIT ? opf_stack_cause(parts, id) : NULL;

    set_byte(&columns->running_parts, id,
             has_scripts && is_folded(finder, profile, id)
                 ? get_byte(&columns->running_parts, stack->parent)
                 : by_function[function]);
    set_byte(&columns->cause_kinds, id,
             cause ? MIN(cause->kind, OPF_N_CAUSE_KINDS - 1) : OPF_CAUSE_UNSEEN);
    while (columns->first_stacks.length <= stack->frame)
      OPF_COLUMN_PUSH(&columns->first_stacks, OpfStackId, id);
  }
}

typedef struct {
  const OpfAccountParts *parts;
  const OpfSamples *waits;
  double *joined;
} Joins;

static void add_join(gsize i, gpointer data)
{
  const Joins *joins = data;

  if (opf_wait_cause_kind(joins->parts, joins->waits, i) != OPF_CAUSE_THREAD)
    return;
  OpfThreadId target = opf_stack_cause(joins->parts, opf_samples_stack(joins->waits, i))->thread;
  if (target != OPF_NONE)
    joins->joined[target] += opf_samples_weight(joins->waits, i);
}

static void find_leads(OpfPartsFinder *finder, OpfAccountParts *parts)
{
  const OpfProfile *profile = parts->profile;
  const OpfProfile *counted = finder->latest ? finder->latest->profile : NULL;

  if (counted && !opf_profile_keeps_rows(counted, profile, OPF_TABLE_CAUSES)) {
    finder->joined.length = 0;
    counted = NULL;
  }
  while (finder->joined.length < profile->n_threads)
    OPF_COLUMN_PUSH(&finder->joined, double, 0);

  double *joined = finder->joined.data;
  for (OpfEventId event = 0; event < profile->n_events; event++)
    if (g_str_equal(profile->events[event].name, OPF_EVENT_OFF_CPU))
      opf_visit_added_samples(
          counted && event < counted->n_events ? &counted->samples[event] : NULL,
          &profile->samples[event], add_join, &(Joins){parts, &profile->samples[event], joined});
  parts->leads = g_new(guint8, (gsize)profile->n_threads + 1);
  parts->leads[0] = TRUE;
  for (OpfThreadId id = 0; id < profile->n_threads; id++) {
    const OpfThread *thread = &profile->threads[id];
    double life = (double)thread->end - (double)MAX(thread->start, profile->start);
    /* A server's main thread joins its workers for ever, which says nothing about them. */
    parts->leads[id + 1] = thread->tid == profile->processes[thread->process].pid ||
                           (life > 0 && joined[id] >= LEAST_JOINED_SHARE * life);
  }
}

static void forget(OpfPartsFinder *finder)
{
  g_clear_pointer(&finder->latest, opf_account_parts_unref);
  columns_clear(&finder->columns);
  opf_column_clear(&finder->has_script);
  opf_column_clear(&finder->joined);
}

OpfAccountParts *opf_parts_finder_update(OpfPartsFinder *finder, const OpfProfile *profile)
{
  StoredParts *stored = g_atomic_rc_box_new0(StoredParts);
  OpfAccountParts *parts = &stored->parts;
  OpfStackId first = 0;

  if (finder->latest && opf_profile_has_grown_from(finder->latest->profile, profile))
    first = opf_first_changed_stack(finder->latest, profile);
  else
    forget(finder);
  parts->profile = opf_profile_ref(profile);
  for (guint32 i = 0; i < profile->n_causes; i++)
    opf_id_map_set(&parts->causes, profile->causes[i].frame, i);
  classify_stacks(finder, parts, first);
  stored->columns = (Columns){opf_column_share(&finder->columns.running_parts),
                              opf_column_share(&finder->columns.cause_kinds),
                              opf_column_share(&finder->columns.first_stacks)};
  parts->running_parts = stored->columns.running_parts.data;
  parts->cause_kinds = stored->columns.cause_kinds.data;
  find_leads(finder, parts);
  g_clear_pointer(&finder->latest, opf_account_parts_unref);
  finder->latest = opf_account_parts_ref(parts);
  return parts;
}

OpfPartsFinder *opf_parts_finder_new(void)
{
  return g_new0(OpfPartsFinder, 1);
}

void opf_parts_finder_free(OpfPartsFinder *finder)
{
  forget(finder);
  g_free(finder);
}

OpfAccountParts *opf_account_parts_new(const OpfProfile *profile)
{
  OpfPartsFinder finder = {0};
  OpfAccountParts *parts = opf_parts_finder_update(&finder, profile);

  forget(&finder);
  return parts;
}

OpfAccountParts *opf_account_parts_ref(const OpfAccountParts *parts)
{
  return g_atomic_rc_box_acquire((OpfAccountParts *)parts);
}

static void clear_parts(gpointer data)
{
  StoredParts *stored = data;

  columns_clear(&stored->columns);
  g_free(stored->parts.leads);
  opf_id_map_clear(&stored->parts.causes);
  opf_profile_unref(stored->parts.profile);
}

void opf_account_parts_unref(OpfAccountParts *parts)
{
  g_atomic_rc_box_release_full(parts, clear_parts);
}

OpfStackId opf_first_changed_stack(const OpfAccountParts *parts, const OpfProfile *snapshot)
{
  OpfFrameId frame = opf_profile_first_changed_frame(parts->profile, snapshot);
  const OpfColumn *firsts = &((const StoredParts *)parts)->columns.first_stacks;
  return frame < firsts->length ? ((const OpfStackId *)firsts->data)[frame]
                                : parts->profile->n_stacks;
}

const OpfCause *opf_stack_cause(const OpfAccountParts *parts, OpfStackId stack)
{
  guint32 cause = stack == OPF_NONE
                      ? OPF_NONE
                      : opf_id_map_get(&parts->causes, parts->profile->stacks[stack].frame);
  return cause == OPF_NONE ? NULL : &parts->profile->causes[cause];
}

OpfAccountPart opf_wait_part(const OpfAccountParts *parts, const OpfSamples *waits, gsize i)
{
  switch (opf_wait_cause_kind(parts, waits, i)) {
  case OPF_CAUSE_PREEMPTED:
    return OPF_ACCOUNT_PREEMPTED;
  case OPF_CAUSE_EVENTS:
  case OPF_CAUSE_TERMINAL:
    return OPF_ACCOUNT_IDLE;
  case OPF_CAUSE_CONDITION:
    /* This is how a pool's workers wait for work, and how a main thread waits for a result. */
    return opf_thread_leads(parts, opf_samples_thread(waits, i)) ? OPF_ACCOUNT_WAITING
                                                                 : OPF_ACCOUNT_IDLE;
  default:
    return OPF_ACCOUNT_WAITING;
  }
}
