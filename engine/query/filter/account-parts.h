/* Which part of the account (query/account/run-account.h) each sample of time belongs to. */
#pragma once

#include "model/profile.h"

/* A running thread's part follows from its innermost frame. */
typedef enum {
  OPF_ACCOUNT_OWN,
  OPF_ACCOUNT_LIBRARIES,
  OPF_ACCOUNT_KERNEL,
  OPF_ACCOUNT_NOT_SAMPLED,
  OPF_ACCOUNT_WAITING,
  OPF_ACCOUNT_PREEMPTED,
  OPF_ACCOUNT_IDLE, /* it had nothing to do */
  OPF_N_ACCOUNT_PARTS,
} OpfAccountPart;

/* The names for scripts, such as "not_sampled". */
extern const char *const opf_account_part_names[OPF_N_ACCOUNT_PARTS];

/* Immutable and reference counted. The first three are by id plus one, so that OPF_NONE has the
 * first place. */
typedef struct {
  const guint8 *running_parts; /* by stack */
  const guint8 *cause_kinds;   /* by stack */
  /* By thread: whether the program's progress hangs on it. That is so for a process's main thread,
   * and for one that another has joined for much of its life. */
  guint8 *leads;
  OpfIdMap causes; /* by frame */
  OpfProfile *profile;
} OpfAccountParts;

OpfAccountParts *opf_account_parts_new(const OpfProfile *profile);
OpfAccountParts *opf_account_parts_ref(const OpfAccountParts *parts);
void opf_account_parts_unref(OpfAccountParts *parts);

/* Makes the parts of one snapshot after another, and looks only at what has changed. */
typedef struct OpfPartsFinder OpfPartsFinder;

OpfPartsFinder *opf_parts_finder_new(void);
OpfAccountParts *opf_parts_finder_update(OpfPartsFinder *finder, const OpfProfile *profile);
void opf_parts_finder_free(OpfPartsFinder *finder);

/* The first stack that a query would read differently in a later snapshot, as one of its frames has
 * changed. If there is none, the number of stacks that the parts know. */
OpfStackId opf_first_changed_stack(const OpfAccountParts *parts, const OpfProfile *snapshot);

/* The cause that a stack ends in, or NULL. */
const OpfCause *opf_stack_cause(const OpfAccountParts *parts, OpfStackId stack);

static inline OpfAccountPart opf_running_part(const OpfAccountParts *parts, OpfStackId stack)
{
  return parts->running_parts[(guint32)(stack + 1)];
}

static inline gboolean opf_thread_leads(const OpfAccountParts *parts, OpfThreadId thread)
{
  return parts->leads[(guint32)(thread + 1)];
}

/* These two take a sample of off-cpu. */
static inline OpfCauseKind opf_wait_cause_kind(const OpfAccountParts *parts,
                                               const OpfSamples *waits, gsize i)
{
  return opf_samples_flags(waits, i) & OPF_SAMPLE_PREEMPTED
             ? OPF_CAUSE_PREEMPTED
             : parts->cause_kinds[(guint32)(opf_samples_stack(waits, i) + 1)];
}

OpfAccountPart opf_wait_part(const OpfAccountParts *parts, const OpfSamples *waits, gsize i);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfAccountParts, opf_account_parts_unref)
