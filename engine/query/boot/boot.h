/* A recorded boot, and the chain of units that its end had to wait for. Immutable, and readable
 * from any thread. */
#pragma once

#include "query/boot/activity.h"

/* A step with less of the boot is neither explained nor listed. */
#define OPF_NOTABLE_BOOT_SHARE 0.01

typedef enum {
  OPF_STEP_KERNEL,
  OPF_STEP_INITRD,
  OPF_STEP_SYSTEMD, /* no unit explains the time */
  OPF_STEP_UNIT,
} OpfBootStepKind;

/* A stretch in which the boot waited for one thing. A unit may have begun before its step. */
typedef struct {
  OpfBootStepKind kind;
  const OpfSpan *span; /* the unit, or else the stage */
  guint64 start, end;
  OpfUnitActivity activity;
} OpfBootStep;

typedef struct OpfBoot {
  OpfProfile *profile;
  OpfRunId run;
  /* The stages. Only `userspace` is never NULL. */
  const OpfSpan *firmware, *loader, *kernel, *initrd, *userspace, *recording;
  const OpfSpan *target; /* the unit whose start ends the boot, or NULL */
  guint64 start, end;    /* of the kernel, and of the target or else of user space */
  gboolean is_finished;  /* or else `end` is when the recording gave up */
  GPtrArray *units;      /* of OpfSpan, by their starts */
  OpfBootStep *steps;    /* in their order, from `start` to `end` without a gap */
  guint32 n_steps;
} OpfBoot;

gboolean opf_profile_has_boot(const OpfProfile *profile);

/* The profile's first boot, or NULL if it has none. */
OpfBoot *opf_boot_new(const OpfProfile *profile);
void opf_boot_free(OpfBoot *boot);

static inline double opf_boot_length(const OpfBoot *boot)
{
  return (double)(boot->end - boot->start);
}

static inline double opf_boot_stage_length(const OpfSpan *stage)
{
  return (double)(stage->end > stage->start ? stage->end - stage->start : stage->value);
}

static inline double opf_boot_step_length(const OpfBootStep *step)
{
  return (double)(step->end - step->start);
}

static inline gboolean opf_boot_step_is_notable(const OpfBoot *boot, const OpfBootStep *step)
{
  return opf_boot_step_length(step) >= OPF_NOTABLE_BOOT_SHARE * opf_boot_length(boot);
}

/* The unit whose processes were at work in a step, or NULL. */
const char *opf_boot_step_unit(const OpfBootStep *step);

/* A unit's step, or NULL if the boot did not wait for it. */
const OpfBootStep *opf_boot_find_step(const OpfBoot *boot, const OpfSpan *unit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfBoot, opf_boot_free)
