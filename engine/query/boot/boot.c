#include "query/boot/boot.h"

/* The unit of systemd's own process. */
#define MANAGER_UNIT "init.scope"

static const OpfSpan *find_stage(const OpfProfile *profile, OpfRunId run, const char *name)
{
  OPF_FOR_EACH_SPAN (span, profile, OPF_SPAN_BOOT_STAGE)
    if ((run == OPF_NONE || span->run == run) && g_str_equal(span->name, name))
      return span;
  return NULL;
}

gboolean opf_profile_has_boot(const OpfProfile *profile)
{
  return find_stage(profile, OPF_NONE, OPF_STAGE_USERSPACE) != NULL;
}

static int compare_starts(gconstpointer first, gconstpointer second)
{
  const OpfSpan *a = *(const OpfSpan *const *)first, *b = *(const OpfSpan *const *)second;
  return (a->start > b->start) - (a->start < b->start);
}

static GPtrArray *list_units(const OpfProfile *profile, OpfRunId run, GHashTable *by_name)
{
  GPtrArray *units = g_ptr_array_new();

  OPF_FOR_EACH_SPAN (span, profile, OPF_SPAN_UNIT) {
    if (span->run == run) {
      g_ptr_array_add(units, (gpointer)span);
      g_hash_table_insert(by_name, (char *)span->name, (gpointer)span);
    }
  }
  g_ptr_array_sort(units, compare_starts);
  return units;
}

/* The chain is built backwards. This takes the time from `start` up to `*end`. */
static void add_step(GArray *steps, OpfBootStepKind kind, const OpfSpan *span, guint64 start,
                     guint64 *end)
{
  OpfBootStep step = {kind, span, start, *end, {.process = OPF_NONE, .name = "", .site = OPF_NONE}};

  if (start >= *end)
    return;
  OpfBootStep *later = steps->len > 0 ? &g_array_index(steps, OpfBootStep, steps->len - 1) : NULL;
  /* Only units that took no time lie between the two. */
  if (later && later->kind == OPF_STEP_SYSTEMD && kind == OPF_STEP_SYSTEMD)
    later->start = start;
  else
    g_array_append_val(steps, step);
  *end = start;
}

/* Taking each unit out of `by_name` ends a chain that a damaged file has made a circle. */
static GArray *follow_chain(const OpfBoot *boot, GHashTable *by_name)
{
  GArray *steps = g_array_new(FALSE, FALSE, sizeof(OpfBootStep));
  guint64 first = boot->userspace->start, end = boot->end;

  for (const OpfSpan *unit = boot->target, *before; unit; unit = before) {
    g_hash_table_remove(by_name, unit->name);
    before = g_hash_table_lookup(by_name, unit->group);
    add_step(steps, OPF_STEP_SYSTEMD, boot->userspace, MAX(unit->end, first), &end);
    /* A device is waited for from the first, but holds nothing up while the one before it does. */
    guint64 start = unit->start <= first && before ? before->end : unit->start;
    add_step(steps, OPF_STEP_UNIT, unit, MAX(start, first), &end);
  }
  add_step(steps, OPF_STEP_SYSTEMD, boot->userspace, first, &end);
  if (boot->initrd)
    add_step(steps, OPF_STEP_INITRD, boot->initrd, MAX(boot->initrd->start, boot->start), &end);
  add_step(steps, OPF_STEP_KERNEL, boot->kernel, boot->start, &end);
  return steps;
}

const char *opf_boot_step_unit(const OpfBootStep *step)
{
  return step->kind == OPF_STEP_UNIT      ? step->span->name
         : step->kind == OPF_STEP_SYSTEMD ? MANAGER_UNIT
                                          : NULL;
}

static void take_steps(OpfBoot *boot, const GArray *backwards)
{
  boot->n_steps = backwards->len;
  boot->steps = g_new(OpfBootStep, boot->n_steps);
  for (guint32 i = 0; i < boot->n_steps; i++) {
    OpfBootStep *step = &boot->steps[i];
    *step = g_array_index(backwards, OpfBootStep, boot->n_steps - 1 - i);
    if (opf_boot_step_is_notable(boot, step) && opf_boot_step_unit(step))
      step->activity = opf_unit_activity(boot->profile, boot->run, opf_boot_step_unit(step),
                                         step->start, step->end);
  }
}

OpfBoot *opf_boot_new(const OpfProfile *profile)
{
  const OpfSpan *userspace = find_stage(profile, OPF_NONE, OPF_STAGE_USERSPACE);
  if (!userspace)
    return NULL;

  g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
  OpfRunId run = userspace->run;
  OpfBoot *boot = g_new(OpfBoot, 1);
  *boot = (OpfBoot){opf_profile_ref(profile),
                    run,
                    find_stage(profile, run, OPF_STAGE_FIRMWARE),
                    find_stage(profile, run, OPF_STAGE_LOADER),
                    find_stage(profile, run, OPF_STAGE_KERNEL),
                    find_stage(profile, run, OPF_STAGE_INITRD),
                    userspace,
                    find_stage(profile, run, OPF_STAGE_RECORDING),
                    .units = list_units(profile, run, by_name)};
  boot->target = g_hash_table_lookup(by_name, userspace->group);

  const OpfSpan *last = boot->target ?: userspace;
  boot->start = boot->kernel ? MIN(profile->runs[run].start, userspace->start) : userspace->start;
  boot->end = MAX(last->end, userspace->start);
  boot->is_finished = last->value != OPF_START_UNFINISHED;
  g_autoptr(GArray) backwards = follow_chain(boot, by_name);
  take_steps(boot, backwards);
  return boot;
}

void opf_boot_free(OpfBoot *boot)
{
  g_free(boot->steps);
  g_ptr_array_unref(boot->units);
  opf_profile_unref(boot->profile);
  g_free(boot);
}

const OpfBootStep *opf_boot_find_step(const OpfBoot *boot, const OpfSpan *unit)
{
  for (guint32 i = 0; i < boot->n_steps; i++)
    if (boot->steps[i].kind == OPF_STEP_UNIT && boot->steps[i].span == unit)
      return &boot->steps[i];
  return NULL;
}
