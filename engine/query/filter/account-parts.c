#include "query/filter/account-parts.h"

#include "model/folding.h"
#include "model/own-code.h"

/* A thread leads if others waited for its end for this share of its life. */
#define LEAST_JOINED_SHARE 0.25

const char *const opf_account_part_names[OPF_N_ACCOUNT_PARTS] = {
    "own", "libraries", "kernel", "not_sampled", "waiting", "preempted", "idle",
};

static OpfAccountPart part_of_function(const OpfProfile *profile, OpfFunctionId id)
{
  const OpfFunction *function = &profile->functions[id];

  if (profile->modules[function->module].kind == OPF_MODULE_KERNEL)
    return OPF_ACCOUNT_KERNEL;
  if (function->flags & OPF_FUNCTION_UNSAMPLED)
    return OPF_ACCOUNT_NOT_SAMPLED;
  return opf_function_is_own(profile, id) ? OPF_ACCOUNT_OWN : OPF_ACCOUNT_LIBRARIES;
}

static void classify_stacks(OpfAccountParts *parts)
{
  const OpfProfile *profile = parts->profile;
  g_autofree guint8 *by_function = g_new(guint8, profile->n_functions);
  g_autofree guint8 *is_folded = opf_find_folded_stacks(profile);

  for (OpfFunctionId function = 0; function < profile->n_functions; function++)
    by_function[function] = part_of_function(profile, function);
  parts->running_parts[0] = OPF_ACCOUNT_NOT_SAMPLED;
  for (OpfStackId stack = 0; stack < profile->n_stacks; stack++) {
    OpfLocationId location = profile->frames[profile->stacks[stack].frame].location;
    OpfFunctionId function = profile->locations[location].function;
    const OpfCause *cause = profile->functions[function].flags & OPF_FUNCTION_WAIT
                                ? opf_stack_cause(parts, stack)
                                : NULL;

    parts->running_parts[stack + 1] = is_folded[stack]
                                          ? parts->running_parts[profile->stacks[stack].parent + 1]
                                          : by_function[function];
    if (cause)
      parts->cause_kinds[stack + 1] = MIN(cause->kind, OPF_N_CAUSE_KINDS - 1);
  }
}

static void add_joins(const OpfAccountParts *parts, const OpfSamples *waits, double *joined)
{
  for (gsize i = 0; i < waits->length; i++) {
    if (opf_wait_cause_kind(parts, waits, i) != OPF_CAUSE_THREAD)
      continue;
    OpfThreadId target = opf_stack_cause(parts, opf_samples_stack(waits, i))->thread;
    if (target != OPF_NONE)
      joined[target] += opf_samples_weight(waits, i);
  }
}

static void find_leads(OpfAccountParts *parts)
{
  const OpfProfile *profile = parts->profile;
  g_autofree double *joined = g_new0(double, profile->n_threads);

  for (OpfEventId event = 0; event < profile->n_events; event++)
    if (g_str_equal(profile->events[event].name, OPF_EVENT_OFF_CPU))
      add_joins(parts, &profile->samples[event], joined);
  parts->leads[0] = TRUE;
  for (OpfThreadId id = 0; id < profile->n_threads; id++) {
    const OpfThread *thread = &profile->threads[id];
    double life = (double)thread->end - (double)MAX(thread->start, profile->start);
    /* A server's main thread joins its workers for ever, which says nothing about them. */
    parts->leads[id + 1] = thread->tid == profile->processes[thread->process].pid ||
                           (life > 0 && joined[id] >= LEAST_JOINED_SHARE * life);
  }
}

OpfAccountParts *opf_account_parts_new(const OpfProfile *profile)
{
  OpfAccountParts *parts = g_new0(OpfAccountParts, 1);

  parts->profile = profile;
  parts->running_parts = g_new0(guint8, (gsize)profile->n_stacks + 1);
  parts->cause_kinds = g_new0(guint8, (gsize)profile->n_stacks + 1);
  parts->leads = g_new0(guint8, (gsize)profile->n_threads + 1);
  for (guint32 i = 0; i < profile->n_causes; i++)
    opf_id_map_set(&parts->causes, profile->causes[i].frame, i);
  classify_stacks(parts);
  find_leads(parts);
  return parts;
}

void opf_account_parts_free(OpfAccountParts *parts)
{
  g_free(parts->running_parts);
  g_free(parts->cause_kinds);
  g_free(parts->leads);
  opf_id_map_clear(&parts->causes);
  g_free(parts);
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
