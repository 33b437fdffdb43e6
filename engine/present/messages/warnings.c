#include "config.h"

#include "present/messages/warnings.h"

#include <glib/gi18n.h>

#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "model/folding.h"
#include "present/messages/amounts.h"
#include "present/messages/cuts.h"
#include "present/messages/wordings.h"
#include "query/account/unsampled.h"
#include "query/boot/boot.h"
#include "query/compare/noise.h"
#include "query/memory/heap-history.h"
#include "query/names.h"
#include "query/work.h"

/* With more samples lost, or more time without a whole stack, the headline is in doubt. */
#define GRAVE_LOST_SHARE 0.05
#define GRAVE_BLIND_SHARE 0.25

/* With fewer, a share of a half is uncertain by more than ten points. */
#define ENOUGH_SAMPLES 100
/* Shares of an event's samples that are worth a warning. */
#define NOTABLE_TRUNCATED 0.01
#define NOTABLE_IN_MODULE 0.1
/* Shares of the CPU time without stacks that are worth recording again for. */
#define NOTABLE_IN_KERNEL 0.25
#define NOTABLE_NOT_SAMPLED 0.1
/* With less CPU time than this share of its length, a run's shares of CPU time hardly matter. */
#define NOTABLE_CPU_USE 0.1
/* Nanoseconds of CPU time that any program may need to start. */
#define START_UP_TIME 2e7

/* The weight of the default event's samples, by module. */
typedef struct {
  double unnamed;       /* whose innermost frame is in the module and has no name */
  double innermost_own; /* whose innermost frame of own code is in the module */
} ModuleSamples;

G_GNUC_PRINTF(4, 5)
static void add(OpfWarnings *warnings, const char *code, const char *remedy, const char *format,
                ...)
{
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);

  OpfShownWarning warning = {g_strdup(code), opf_text_plain(message), opf_text_plain(remedy), ""};
  g_array_append_val(warnings->list, warning);
}

static void set_last_subject(OpfWarnings *warnings, const char *subject)
{
  g_array_index(warnings->list, OpfShownWarning, warnings->list->len - 1).subject = subject;
}

static void clear_warning(gpointer data)
{
  OpfShownWarning *warning = data;
  g_free(warning->code);
  g_free(warning->message);
  g_free(warning->remedy);
}

gboolean opf_profile_has_wrong_answer(const OpfProfile *profile)
{
  for (guint32 i = 0; i < profile->n_warnings; i++)
    if (g_str_equal(profile->warnings[i].message, OPF_MESSAGE("program-failed/wrong-answer")))
      return TRUE;
  return FALSE;
}

static void add_stored(OpfWarnings *warnings, const OpfProfile *profile)
{
  for (guint32 i = 0; i < profile->n_warnings; i++) {
    const OpfWarning *stored = &profile->warnings[i];
    g_autofree char *said = opf_message_text(stored->message);
    add(warnings, stored->code, "", "%s", said);
    set_last_subject(warnings, stored->subject);
  }
}

static void check_outcome(OpfWarnings *warnings, const OpfProfile *profile)
{
  const char *remedy = _("The profile may show only its way to the error. Read its output.");

  if (opf_profile_has_warning(profile, OPF_WARNING_PROGRAM_FAILED))
    return;
  for (OpfRunId id = 0; id < profile->n_runs; id++) {
    const OpfRun *run = &profile->runs[id];
    if (run->outcome == OPF_OUTCOME_KILLED)
      add(warnings, OPF_WARNING_PROGRAM_FAILED, remedy,
          _("The program was ended by signal %u (%s)."), run->status,
          g_strsignal((int)MIN(run->status, G_MAXINT)));
    else if (run->outcome == OPF_OUTCOME_EXITED && run->status != 0)
      add(warnings, OPF_WARNING_PROGRAM_FAILED, remedy,
          _("The program failed with exit status %u."), run->status);
    else
      continue;
    return;
  }
}

static gboolean is_off_cpu(const OpfProfile *profile, OpfEventId id)
{
  return g_str_equal(profile->events[id].name, OPF_EVENT_OFF_CPU);
}

/* How many samples of equal weight would be as exact. To reach a rate, the kernel starts with a
 * period of 1, so the first samples of any event but a clock weigh almost nothing. */
static double effective_count(const OpfProfile *profile, OpfEventId id)
{
  const OpfSamples *samples = &profile->samples[id];
  double squares = 0;

  if (profile->events[id].frequency == 0 || opf_unit_nanoseconds(profile->events[id].unit) > 0)
    return (double)samples->total_count;
  for (gsize i = 0; i < samples->length; i++)
    squares += opf_samples_weight(samples, i) * opf_samples_weight(samples, i) /
               MAX(opf_samples_count(samples, i), 1);
  return squares > 0 ? samples->total_weight * samples->total_weight / squares : 0;
}

static gboolean has_few_samples(const OpfProfile *profile, OpfEventId id)
{
  return effective_count(profile, id) < ENOUGH_SAMPLES && !is_off_cpu(profile, id);
}

/* The first event whose shares rest on few samples. With a period of 1 they are exact. */
static OpfEventId find_rough_event(const OpfProfile *profile)
{
  for (OpfEventId id = 0; id < profile->n_events; id++)
    if (has_few_samples(profile, id) && profile->samples[id].total_count > 0 &&
        profile->events[id].period != 1 && opf_event_counts_samples(profile, id))
      return id;
  return OPF_NONE;
}

static void check_sample_count(OpfWarnings *warnings, const OpfProfile *profile, OpfEventId first)
{
  OpfEventId id = has_few_samples(profile, first) ? first : find_rough_event(profile);
  /* A run that is too short for its time is just right for its heap, which is then exact. */
  if (id == OPF_NONE || (profile->events[id].flags & OPF_EVENT_OF_HEAP) ||
      opf_profile_has_heap(profile))
    return;

  guint64 count = profile->samples[id].total_count;
  gboolean has_every_occurrence = profile->events[id].period == 1;
  guint n_earlier = warnings->list->len;
  const char *remedy = has_every_occurrence
                           ? _("Every occurrence was recorded, so give the program more work.")
                           : _("Give the program more work, or sample at a higher rate.");
  if (count >= ENOUGH_SAMPLES)
    add(warnings, OPF_WARNING_FEW_SAMPLES, remedy,
        _("A few samples of %s carry most of its weight, so its shares are rough."),
        profile->events[id].name);
  else if (id != first)
    add(warnings, OPF_WARNING_FEW_SAMPLES, remedy,
        ngettext("The event %s has only %u sample, so its shares are rough.",
                 "The event %s has only %u samples, so its shares are rough.", count),
        profile->events[id].name, (guint)count);
  else if (count == 0)
    add(warnings, OPF_WARNING_FEW_SAMPLES, remedy, _("No samples were taken."));
  else if (opf_event_counts_samples(profile, id))
    add(warnings, OPF_WARNING_FEW_SAMPLES, remedy,
        ngettext("Only %u sample was taken, so the shares are rough.",
                 "Only %u samples were taken, so the shares are rough.", count),
        (guint)count);
  if (warnings->list->len > n_earlier)
    g_array_index(warnings->list, OpfShownWarning, n_earlier).is_beyond_settings =
        has_every_occurrence;
}

static void check_losses(OpfWarnings *warnings, const OpfProfile *profile)
{
  double kept = 0;
  gboolean was_throttled = FALSE;

  for (OpfEventId event = 0; event < profile->n_events; event++)
    kept += is_off_cpu(profile, event) ? 0 : (double)profile->samples[event].total_count;
  for (OpfRunId run = 0; run < profile->n_runs; run++) {
    warnings->lost_samples += profile->runs[run].lost_samples;
    was_throttled |= profile->runs[run].throttles > 0;
  }

  double lost = (double)warnings->lost_samples;
  if (lost > 0 && !opf_profile_has_warning(profile, OPF_WARNING_LOST_SAMPLES)) {
    g_autofree char *count = opf_format_count(lost);
    g_autofree char *share = opf_format_share(lost, lost + kept);
    add(warnings, OPF_WARNING_LOST_SAMPLES,
        _("Sample at a lower rate, copy less of the stack, or use a larger ring buffer."),
        ngettext("%s sample was lost (%s of all).", "%s samples were lost (%s of all).",
                 opf_count_plural(lost)),
        count, share);
  }
  if (was_throttled && !opf_profile_has_warning(profile, OPF_WARNING_THROTTLED))
    add(warnings, OPF_WARNING_THROTTLED, _("Sample at a lower rate."),
        _("The kernel paused sampling because it took too long, so busy stretches count for too "
          "little."));
}

static void check_truncation(OpfWarnings *warnings, const OpfProfile *profile)
{
  OpfCutStacks cuts = opf_cut_stacks_count(profile);

  warnings->truncated_stacks = cuts.n_samples;
  if (cuts.share < NOTABLE_TRUNCATED ||
      opf_profile_has_warning(profile, OPF_WARNING_TRUNCATED_STACKS))
    return;
  g_autofree char *message = opf_cut_stacks_message(profile, &cuts);
  add(warnings, OPF_WARNING_TRUNCATED_STACKS, opf_cut_stacks_remedy(profile, &cuts), "%s", message);
  if (cuts.module != OPF_NONE)
    set_last_subject(warnings, profile->modules[cuts.module].path);
  g_array_index(warnings->list, OpfShownWarning, warnings->list->len - 1).is_beyond_settings =
      !opf_cut_stacks_want_larger_copy(&cuts);
}

static ModuleSamples *weigh_by_module(const OpfProfile *profile, const OpfSamples *samples)
{
  ModuleSamples *modules = g_new0(ModuleSamples, profile->n_modules);
  g_autofree double *weights = g_new0(double, profile->n_stacks);
  g_autofree OpfModuleId *own = g_new(OpfModuleId, profile->n_stacks);
  g_autofree guint8 *is_folded = opf_find_folded_stacks(profile);

  for (gsize i = 0; i < samples->length; i++) {
    OpfStackId later =
        opf_samples_stack(samples, MIN(i + OPF_PREFETCH_DISTANCE, samples->length - 1));
    if (later != OPF_NONE)
      __builtin_prefetch(&weights[later], 1);
    if (opf_samples_stack(samples, i) != OPF_NONE)
      weights[opf_samples_stack(samples, i)] += opf_sampled_weight(samples, i);
  }
  for (OpfStackId id = 0; id < profile->n_stacks; id++) {
    const OpfStack *stack = &profile->stacks[id];
    const OpfFrame *frame = &profile->frames[stack->frame];

    own[id] = stack->parent == OPF_NONE ? OPF_NONE : own[stack->parent];
    if (!is_folded[id] && (profile->modules[frame->module].flags & OPF_MODULE_OWN))
      own[id] = frame->module;
    if (own[id] != OPF_NONE)
      modules[own[id]].innermost_own += weights[id];
    if (!is_folded[id] && (profile->functions[profile->locations[frame->location].function].flags &
                           OPF_FUNCTION_UNNAMED))
      modules[frame->module].unnamed += weights[id];
  }
  return modules;
}

static const char *symbols_remedy(const OpfModule *module)
{
  if (module->flags & OPF_MODULE_OWN)
    return _("Build it with -g, and do not strip it.");
  if (module->kind == OPF_MODULE_KERNEL)
    return _("Give that kernel's symbols with --kallsyms or --vmlinux.");
  if (module->kind == OPF_MODULE_BINARY)
    return _("Install its debug symbols, or fetch them through debuginfod.");
  return _("If this is JIT code, have its runtime write a perf map.");
}

static void check_modules(OpfWarnings *warnings, const OpfProfile *profile, OpfEventId event)
{
  const OpfSamples *samples = &profile->samples[event];
  g_autofree ModuleSamples *weights = weigh_by_module(profile, samples);
  double all = 0;

  for (gsize i = 0; i < samples->length; i++)
    all += opf_sampled_weight(samples, i);
  for (OpfModuleId id = 0; id < profile->n_modules && all > 0; id++) {
    const OpfModule *module = &profile->modules[id];
    g_autofree char *share = NULL;

    if (weights[id].unnamed >= NOTABLE_IN_MODULE * all) {
      share = opf_format_share(weights[id].unnamed, all);
      g_autofree char *problem = opf_message_text(module->problem);
      add(warnings, OPF_WARNING_MISSING_SYMBOLS, *problem ? problem : symbols_remedy(module),
          _("%s of what was sampled is in functions of %s that have no name."), share,
          opf_module_name(profile, id));
      set_last_subject(warnings, module->path);
    } else if (weights[id].innermost_own >= NOTABLE_IN_MODULE * all &&
               (module->flags & OPF_MODULE_EXAMINED) && !(module->flags & OPF_MODULE_HAS_LINES)) {
      g_autofree char *problem = opf_message_text(module->problem);
      add(warnings, OPF_WARNING_MISSING_LINES, *problem ? problem : _("Build it with -g."),
          _("%s has no debug information, so its source lines cannot be shown."), module->name);
      set_last_subject(warnings, module->path);
    }
  }
}

static void check_sources(OpfWarnings *warnings, const OpfProfile *profile)
{
  OpfFileId first = OPF_NONE;
  guint n_others = 0;

  for (OpfFileId file = 0; file < profile->n_files; file++) {
    if (profile->files[file].flags & OPF_FILE_CHANGED) {
      n_others += first != OPF_NONE;
      first = MIN(first, file);
    }
  }
  const char *remedy = _("Build the program again, and record again.");
  if (n_others > 0)
    add(warnings, OPF_WARNING_SOURCE_CHANGED, remedy,
        ngettext("%s and %u other file were changed after the build, so costs may be on the wrong "
                 "lines.",
                 "%s and %u other files were changed after the build, so costs may be on the wrong "
                 "lines.",
                 n_others),
        opf_file_name(profile, first), n_others);
  else if (first != OPF_NONE)
    add(warnings, OPF_WARNING_SOURCE_CHANGED, remedy,
        _("%s was changed after the build, so costs may be on the wrong lines."),
        opf_file_name(profile, first));
}

static void check_estimates(OpfWarnings *warnings, const OpfProfile *profile)
{
  guint32 flags = 0;

  for (OpfEventId event = 0; event < profile->n_events; event++)
    flags |= profile->events[event].flags;
  if (flags & OPF_EVENT_ESTIMATED)
    add(warnings, OPF_WARNING_ESTIMATE, _("For real stacks, record the program with Opflame."),
        _("Stacks and totals are an estimate, made from pairs of caller and callee. Self costs "
          "were measured."));
}

/* Whether the run was nearly all sleep, so that more or better samples would change nothing. */
static gboolean mostly_waits(const OpfProfile *profile, OpfEventId event, double cpu_time)
{
  double length = (double)(profile->end - profile->start), slept = 0;

  for (OpfEventId id = 0; id < profile->n_events; id++) {
    const OpfSamples *waits = &profile->samples[id];
    for (gsize i = 0; is_off_cpu(profile, id) && i < waits->length; i++)
      slept +=
          opf_samples_flags(waits, i) & OPF_SAMPLE_PREEMPTED ? 0 : opf_samples_weight(waits, i);
  }
  return (profile->events[event].flags & OPF_EVENT_ACCOUNTED) && slept > length / 2 &&
         cpu_time < NOTABLE_CPU_USE * length;
}

static void check_unsampled(OpfWarnings *warnings, const OpfProfile *profile, OpfEventId event,
                            const OpfUnsampled *unsampled)
{
  double all = profile->samples[event].total_weight;

  if (unsampled->not_sampled > MAX(NOTABLE_NOT_SAMPLED * all, START_UP_TIME) &&
      unsampled->resolving_frequency > 0) {
    g_autofree char *share = opf_format_share(unsampled->not_sampled, all);
    g_autofree char *remedy =
        g_strdup_printf(_("A higher rate shows where: opflame-cli record --freq %u …"),
                        (guint)unsampled->resolving_frequency);
    warnings->unsampled_share = unsampled->not_sampled / all;
    warnings->resolving_frequency = unsampled->resolving_frequency;
    add(warnings, OPF_WARNING_SHORT_THREADS, remedy,
        _("%s of the CPU time is in threads or processes that ended between two samples."), share);
  }
  if (unsampled->kernel > MAX(NOTABLE_IN_KERNEL * all, START_UP_TIME)) {
    g_autofree char *share = opf_format_share(unsampled->kernel, all);
    warnings->kernel_dominates =
        unsampled->kernel > MAX(all, (double)(profile->end - profile->start)) / 2;
    add(warnings, OPF_WARNING_KERNEL_NOT_SAMPLED,
        _("To see its stacks, record with permission: opflame-cli record --kernel …"),
        _("%s of the CPU time is in the kernel, and cannot be traced to the code that caused it."),
        share);
  }
}

static double count_samples(const OpfProfile *profile)
{
  OpfEventId event = opf_profile_default_event(profile);
  return event == OPF_NONE ? 0 : (double)profile->samples[event].total_count;
}

static gboolean is_grave(const OpfWarnings *warnings, const char *code, const OpfProfile *profile)
{
  static const char *const grave[] = {OPF_WARNING_PROGRAM_FAILED,
                                      OPF_WARNING_FEW_SAMPLES,
                                      OPF_WARNING_THROTTLED,
                                      OPF_WARNING_ESTIMATE,
                                      "ended-early",
                                      "damaged",
                                      "lost-allocations",
                                      "lost-switches",
                                      "partly-read",
                                      NULL};

  if (g_str_equal(code, OPF_WARNING_LOST_SAMPLES))
    return (double)warnings->lost_samples > GRAVE_LOST_SHARE * count_samples(profile);
  if (g_str_equal(code, OPF_WARNING_TRUNCATED_STACKS))
    return (double)warnings->truncated_stacks > GRAVE_BLIND_SHARE * count_samples(profile);
  if (g_str_equal(code, OPF_WARNING_SHORT_THREADS))
    return warnings->unsampled_share > GRAVE_BLIND_SHARE;
  if (g_str_equal(code, OPF_WARNING_KERNEL_NOT_SAMPLED))
    return warnings->kernel_dominates;
  return g_strv_contains(grave, code);
}

/* A boot is recorded with fixed settings, and its findings rest on systemd's times. */
static void fit_to_boot(OpfShownWarning *warning)
{
  static const char *const of_settings[] = {OPF_WARNING_FEW_SAMPLES, OPF_WARNING_LOST_SAMPLES,
                                            OPF_WARNING_THROTTLED, OPF_WARNING_TRUNCATED_STACKS,
                                            NULL};

  if (g_strv_contains(of_settings, warning->code)) {
    *warning->remedy = '\0';
    warning->is_beyond_settings = TRUE;
    warning->is_grave = FALSE;
  }
}

static void check_profile(OpfWarnings *warnings, const OpfProfile *profile)
{
  OpfEventId event = opf_profile_default_event(profile);

  check_outcome(warnings, profile);
  add_stored(warnings, profile);

  OpfUnsampled unsampled =
      event != OPF_NONE ? opf_find_unsampled(profile, event) : (OpfUnsampled){0};
  double cpu_time = event != OPF_NONE ? profile->samples[event].total_weight : 0;
  gboolean samples_matter = event != OPF_NONE && !mostly_waits(profile, event, cpu_time);
  guint n_before = warnings->list->len;
  if (samples_matter)
    check_unsampled(warnings, profile, event, &unsampled);
  /* Time without stacks has its own remedy, and is why the samples are few. */
  samples_matter &=
      warnings->list->len == n_before || unsampled.kernel + unsampled.not_sampled < cpu_time / 2;
  if (samples_matter)
    check_sample_count(warnings, profile, event);
  check_losses(warnings, profile);
  check_truncation(warnings, profile);
  check_estimates(warnings, profile);
  check_sources(warnings, profile);
  if (samples_matter)
    check_modules(warnings, profile, event);
}

OpfWarnings *opf_warnings_new(const OpfProfile *profile)
{
  OpfWarnings *warnings = g_new0(OpfWarnings, 1);

  warnings->list = g_array_new(FALSE, FALSE, sizeof(OpfShownWarning));
  g_array_set_clear_func(warnings->list, clear_warning);
  /* The rest could change every other warning, and none may hide this one. */
  if (opf_profile_is_partly_read(profile)) {
    g_autofree char *said = opf_message_text(OPF_MESSAGE("partly-read"));
    add(warnings, "partly-read", "", "%s", said);
  } else {
    check_profile(warnings, profile);
  }
  for (guint i = 0; i < warnings->list->len; i++) {
    OpfShownWarning *warning = &g_array_index(warnings->list, OpfShownWarning, i);
    warning->is_grave = is_grave(warnings, warning->code, profile);
    if (opf_profile_has_boot(profile))
      fit_to_boot(warning);
  }
  return warnings;
}

void opf_warnings_free(OpfWarnings *warnings)
{
  g_array_unref(warnings->list);
  g_free(warnings);
}
