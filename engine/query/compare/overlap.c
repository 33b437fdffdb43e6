#include "query/compare/overlap.h"

#include <string.h>

#include "query/filter/filter.h"

/* An event with so many samples in each run that has any was not recorded in the other runs. */
#define SURE_COUNT 50

typedef struct {
  const OpfProfile *profile;
  const OpfRepeats *repeats;
  const guint8 *is_left_out; /* by stack, or NULL */
  const guint *n_runs;       /* by event, with `repeats` */
  OpfEventId waits;
  gboolean keeps_none;
} Edit;

static const OpfFunction *function_of(const OpfProfile *profile, OpfStackId stack)
{
  const OpfFrame *frame = &profile->frames[profile->stacks[stack].frame];
  return &profile->functions[profile->locations[frame->location].function];
}

/* Text from other tools has no flags, and tells it by a name such as "cycles:u". */
static gboolean is_without_kernel(const OpfEvent *event)
{
  const char *modifiers = strrchr(event->name, ':');

  return (event->flags & OPF_EVENT_WITHOUT_KERNEL) ||
         (modifiers && strchr(modifiers, 'u') && !modifiers[1 + strspn(modifiers + 1, "uhpPGH")]);
}

static OpfKernelSight kernel_sight(const OpfEvent *event)
{
  if (!is_without_kernel(event))
    return OPF_KERNEL_STACKS;
  return event->flags & OPF_EVENT_ACCOUNTED ? OPF_KERNEL_TOTAL : OPF_KERNEL_UNSEEN;
}

OpfUnshared opf_find_unshared(const OpfEvent *before, const OpfEvent *after)
{
  guint32 flags = before->flags ^ after->flags;

  return (kernel_sight(before) != kernel_sight(after) ? OPF_UNSHARED_KERNEL : 0) |
         (flags & OPF_EVENT_ACCOUNTED ? OPF_UNSHARED_UNSAMPLED : 0) |
         (flags & OPF_EVENT_WITHOUT_STACKS ? OPF_UNSHARED_CALLERS : 0);
}

/* By stack, whether its last frame is of a kind that is left out. */
static guint8 *find_unshared_stacks(const OpfProfile *profile, OpfUnshared unshared)
{
  guint8 *is_unshared = g_new(guint8, profile->n_stacks);

  for (OpfStackId stack = 0; stack < profile->n_stacks; stack++) {
    const OpfFunction *function = function_of(profile, stack);
    gboolean is_kernel = profile->modules[function->module].kind == OPF_MODULE_KERNEL;
    is_unshared[stack] = (function->flags & OPF_FUNCTION_UNSAMPLED) ||
                         (is_kernel && (unshared & OPF_UNSHARED_KERNEL));
  }
  return is_unshared;
}

/* For each event, the number of repeats that recorded it. Appended runs may differ in that. */
static guint *count_runs(const OpfProfile *profile, const OpfRepeats *repeats)
{
  guint *n_runs = g_new(guint, profile->n_events);

  for (OpfEventId event = 0; event < profile->n_events; event++) {
    const OpfSamples *samples = &profile->samples[event];
    g_autofree guint8 *has_samples = g_new0(guint8, repeats->length);
    guint count = 0;
    for (gsize i = 0; i < samples->length && count < repeats->length; i++) {
      guint32 repeat = opf_repeat_of_thread(repeats, profile, opf_samples_thread(samples, i));
      if (repeat != OPF_NONE && !has_samples[repeat]) {
        has_samples[repeat] = TRUE;
        count++;
      }
    }
    gboolean is_sure =
        samples->has_threads && count > 0 && samples->total_count >= (guint64)SURE_COUNT * count;
    n_runs[event] = is_sure ? count : repeats->length;
  }
  return n_runs;
}

static gboolean edit_sample(OpfEventId event, OpfSample *sample, gconstpointer data)
{
  const Edit *edit = data;

  if (edit->keeps_none)
    return FALSE;
  if (edit->repeats) {
    if (opf_repeat_of_thread(edit->repeats, edit->profile, sample->thread) == OPF_NONE)
      return FALSE;
    sample->weight /= edit->n_runs[event];
  }
  /* Both saw every wait, so it only loses its frames in the kernel. */
  while (edit->is_left_out && sample->stack != OPF_NONE && edit->is_left_out[sample->stack]) {
    if (event != edit->waits)
      return FALSE;
    sample->stack = edit->profile->stacks[sample->stack].parent;
  }
  return TRUE;
}

OpfProfile *opf_comparable_profile(const OpfProfile *profile, const OpfRepeats *repeats,
                                   OpfUnshared unshared)
{
  g_autofree guint8 *is_left_out = unshared & (OPF_UNSHARED_KERNEL | OPF_UNSHARED_UNSAMPLED)
                                       ? find_unshared_stacks(profile, unshared)
                                       : NULL;
  g_autofree guint *n_runs = repeats && profile->n_runs > 1 ? count_runs(profile, repeats) : NULL;
  Edit edit = {profile,
               n_runs ? repeats : NULL,
               is_left_out,
               n_runs,
               opf_find_event(profile, OPF_EVENT_OFF_CPU),
               unshared & OPF_UNSHARED_SAMPLES};

  return edit.repeats || edit.is_left_out || edit.keeps_none
             ? opf_profile_with_samples(profile, edit_sample, &edit)
             : opf_profile_ref(profile);
}

static gboolean keep_wait(OpfEventId event, OpfSample *sample, gconstpointer data)
{
  const OpfProfile *profile = data;

  if (sample->stack != OPF_NONE && (function_of(profile, sample->stack)->flags & OPF_FUNCTION_WAIT))
    sample->stack = profile->stacks[sample->stack].parent;
  return g_str_equal(profile->events[event].name, OPF_EVENT_OFF_CPU);
}

OpfProfile *opf_profile_of_waits(const OpfProfile *profile)
{
  return opf_profile_with_samples(profile, keep_wait, profile);
}
