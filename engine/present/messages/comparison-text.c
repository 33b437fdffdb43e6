#include "config.h"

#include "present/messages/comparison-text.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "events/simulated.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/messages/stall-text.h"
#include "present/messages/warnings.h"
#include "query/compare/simulated.h"
#include "query/names.h"

/* From here on, "3.0 times" reads better than "200%". */
#define LARGE_RATIO 2

static gboolean has_title(const OpfFigureChange *figure)
{
  return g_str_equal(figure->unit, OPF_UNIT_BYTES) || g_str_equal(figure->unit, "count") ||
         (figure->kind == OPF_FIGURE_SAMPLED && g_str_equal(figure->name, "cpu-clock"));
}

char *opf_figure_title(const OpfFigureChange *figure)
{
  if (opf_simulated_event(figure->name))
    return g_strdup(_(opf_simulated_event(figure->name)->title));
  switch (figure->kind) {
  case OPF_FIGURE_ELAPSED:
    return g_strdup(_("Elapsed time"));
  case OPF_FIGURE_USER:
    return g_strdup(_("User time"));
  case OPF_FIGURE_SYSTEM:
    return g_strdup(_("System time"));
  default:
    return opf_text_plain(has_title(figure) ? opf_event_title(figure->name) : figure->name);
  }
}

static char *describe_multiple(double ratio, gboolean fell, gboolean is_time)
{
  int decimals = ratio < 100;
  gulong n = decimals > 0 ? 2 : (gulong)lrint(fmin(ratio, G_MAXINT));
  /* Translators: below 100 the number has a decimal, as in 12.7, and takes the form for 2. */
  const char *of_time = fell ? ngettext("%.*f times faster", "%.*f times faster", n)
                             : ngettext("%.*f times slower", "%.*f times slower", n);
  const char *of_count = fell ? ngettext("%.*f times fewer", "%.*f times fewer", n)
                              : ngettext("%.*f times as many", "%.*f times as many", n);
  return g_strdup_printf(is_time ? of_time : of_count, decimals, ratio);
}

static char *describe_ratio(double before, double after, gboolean is_time)
{
  double ratio = fmax(before, after) / fmin(before, after);
  gboolean fell = after < before;

  if (ratio >= LARGE_RATIO)
    return describe_multiple(ratio, fell, is_time);
  g_autofree char *share = opf_format_share(fabs(after - before), before);
  /* Translators: %s is a percentage. */
  const char *of_time = fell ? _("%s less time") : _("%s more time");
  /* Translators: %s is a percentage of a count of events. */
  const char *of_count = fell ? _("%s fewer") : _("%s more");
  return g_strdup_printf(is_time ? of_time : of_count, share);
}

static char *format_figure(double value, const char *unit)
{
  return g_str_equal(unit, OPF_UNIT_EVENTS) ? opf_format_count(value)
                                            : opf_format_weight(value, unit);
}

static char *give_remark(const OpfComparison *comparison, const OpfFigureChange *figure)
{
  switch (figure->verdict) {
  case OPF_VERDICT_NOISE:
    return g_strdup(opf_comparison_knows_spread(comparison) ? _("within the spread between runs")
                                                            : _("may be noise"));
  case OPF_VERDICT_BUSY:
    return g_strdup(_("but the machine was busier in the slower run"));
  case OPF_VERDICT_UNFAIR:
    if (figure != opf_comparison_lead(comparison))
      return NULL;
    return g_strdup(comparison->unfairness == OPF_UNFAIR_STOPPED ? _("but a run was stopped")
                                                                 : _("but a run failed"));
  default:
    return figure->before > 0 && figure->after > 0
               ? describe_ratio(figure->before, figure->after,
                                opf_unit_nanoseconds(figure->unit) > 0)
               : NULL;
  }
}

char *opf_figure_verdict(const OpfComparison *comparison, const OpfFigureChange *figure)
{
  g_autofree char *before = format_figure(figure->before, figure->unit);
  g_autofree char *after = format_figure(figure->after, figure->unit);

  if (figure->before == figure->after ||
      (figure->verdict == OPF_VERDICT_NOISE && g_str_equal(before, after)))
    return g_strdup_printf(_("%s, unchanged"), after);
  g_autofree char *remark = give_remark(comparison, figure);
  /* Translators: two amounts, and a remark such as "12.7 times faster". */
  return remark ? g_strdup_printf(_("%s to %s, %s"), before, after, remark)
                : g_strdup_printf(_("%s to %s"), before, after);
}

char *opf_comparison_headline(const OpfComparison *comparison)
{
  const OpfFigureChange *lead = opf_comparison_lead(comparison);
  if (!lead)
    return g_strdup("");

  g_autofree char *title = opf_figure_title(lead);
  g_autofree char *verdict = opf_figure_verdict(comparison, lead);
  /* Translators: "Elapsed time", and "2.41 s to 190 ms, 12.7 times faster". */
  return g_strdup_printf(C_("figure and verdict", "%s: %s"), title, verdict);
}

static char *name_of(const OpfComparison *comparison, guint32 id)
{
  const OpfProfile *profile = opf_comparison_function(comparison, &id);
  return opf_display_name(profile->functions[id].name);
}

static char *describe_place(const OpfComparison *comparison)
{
  const OpfMainChange *found = &comparison->main_change;
  g_autofree char *name = name_of(comparison, found->id);
  if (found->caller_id == OPF_NONE)
    return g_steal_pointer(&name);

  g_autofree char *caller = name_of(comparison, found->caller_id);
  g_autofree char *line = opf_location_label(found->site_profile, found->site);
  /* Translators: a function, and a file and line. */
  g_autofree char *site = line ? g_strdup_printf(_("%s at %s"), caller, line) : g_strdup(caller);
  /* Translators: a function, and where it is called. */
  g_autofree char *text = g_strdup_printf(found->has_other_callers ? _("%s, called mostly from %s")
                                                                   : _("%s, called from %s"),
                                          name, site);
  return opf_text_plain(text);
}

static char *describe_main_change(const OpfComparison *comparison)
{
  const OpfMainChange *found = &comparison->main_change;
  const char *unit = found->is_wait
                         ? OPF_UNIT_NANOSECONDS
                         : opf_shown_unit(comparison->after->event, comparison->after->unit);
  g_autofree char *where = describe_place(comparison);
  g_autofree char *before = opf_format_weight(found->change.before.weight, unit);
  g_autofree char *after = opf_format_weight(found->change.after.weight, unit);
  gboolean fell = opf_change_amount(found->change) < 0;
  const char *format =
      fell ? _("The largest gain is in %s: %s to %s") : _("The largest loss is in %s: %s to %s");

  if (found->is_wait)
    format = fell ? _("The largest gain is in %s, which waits less: %s to %s")
                  : _("The largest loss is in %s, which waits longer: %s to %s");
  else if (found->is_total)
    format = fell ? _("The largest gain is in %s: %s to %s in total")
                  : _("The largest loss is in %s: %s to %s in total");
  return g_strdup_printf(format, where, before, after);
}

static char *describe_kernel_change(const OpfComparison *comparison)
{
  const OpfFigureChange *system = opf_comparison_figure(comparison, OPF_FIGURE_SYSTEM);
  g_autofree char *before = opf_format_duration(system->before);
  g_autofree char *after = opf_format_duration(system->after);

  return g_strdup_printf(system->after < system->before
                             ? _("The largest gain is in the kernel: %s to %s of system time")
                             : _("The largest loss is in the kernel: %s to %s of system time"),
                         before, after);
}

static char *describe_failure(const OpfComparison *comparison, guint side)
{
  const OpfProfile *profile = comparison->sides.filters[side]->profile;
  const OpfRun *run = &profile->runs[comparison->sides.repeats[side]->failed];
  const char *killed =
      side == OPF_BEFORE
          ? _("The earlier run was ended by signal %u, so it may not have done all its work")
          : _("The later run was ended by signal %u, so it may not have done all its work");
  const char *exited =
      side == OPF_BEFORE
          ? _("The earlier run failed with exit status %u, so it may not have done all its work")
          : _("The later run failed with exit status %u, so it may not have done all its work");

  if (opf_profile_has_wrong_answer(profile))
    return g_strdup(side == OPF_BEFORE
                        ? _("The earlier run’s answer is wrong, so it does not count")
                        : _("The later run’s answer is wrong, so it does not count"));
  return g_strdup_printf(run->outcome == OPF_OUTCOME_KILLED ? killed : exited, run->status);
}

/* Whether the elapsed time has changed, and the CPU time has not. */
static gboolean is_down_to_waiting(const OpfComparison *comparison)
{
  const OpfFigureChange *lead = opf_comparison_lead(comparison);
  const OpfFigureChange *user = opf_comparison_figure(comparison, OPF_FIGURE_USER);
  const OpfFigureChange *system = opf_comparison_figure(comparison, OPF_FIGURE_SYSTEM);

  return lead && lead->kind == OPF_FIGURE_ELAPSED && lead->verdict == OPF_VERDICT_REAL && user &&
         user->verdict != OPF_VERDICT_REAL && system->verdict != OPF_VERDICT_REAL &&
         fabs(user->after + system->after - user->before - system->before) <
             fabs(lead->after - lead->before) / 2;
}

static char *describe_change(const OpfComparison *comparison)
{
  if (comparison->unfairness == OPF_UNFAIR_STOPPED)
    return g_strdup(_("A run was stopped early, so the two may not have done the same work"));
  if (comparison->unfairness != OPF_FAIR)
    return describe_failure(
        comparison, comparison->unfairness == OPF_UNFAIR_BEFORE_FAILED ? OPF_BEFORE : OPF_AFTER);
  if (comparison->main_change.id != OPF_NONE)
    return describe_main_change(comparison);
  if (comparison->is_in_kernel)
    return describe_kernel_change(comparison);
  if (is_down_to_waiting(comparison))
    return g_strdup(_("CPU time is much the same, so the change is in waiting, or in how much work "
                      "is done at once"));
  return g_strdup(comparison->functions->len > 0 ? _("No function changed by more than noise")
                                                 : "");
}

char *opf_comparison_sentence(const OpfComparison *comparison)
{
  OpfStalls *const *sides = comparison->stalls;
  g_autofree char *change = describe_change(comparison);
  g_autofree char *stalls =
      sides[OPF_BEFORE] ? opf_stall_change_text(sides[OPF_BEFORE], sides[OPF_AFTER]) : NULL;

  if (!stalls || !*change)
    return stalls ? g_steal_pointer(&stalls) : g_steal_pointer(&change);
  /* Translators: two sentences, neither of which ends in a full stop. */
  return g_strdup_printf(C_("two sentences", "%s. %s"), stalls, change);
}

GStrv opf_comparison_notes(const OpfComparison *comparison)
{
  const OpfSides *sides = &comparison->sides;
  guint n_before = sides->repeats[OPF_BEFORE]->length, n_after = sides->repeats[OPF_AFTER]->length;
  g_autoptr(GStrvBuilder) notes = g_strv_builder_new();

  if (n_before > 1 || n_after > 1) {
    g_autofree char *note = g_strdup_printf(
        ngettext("Figures are for a mean run, from %u run before and %u after.",
                 "Figures are for a mean run, from %u runs before and %u after.", n_before),
        n_before, n_after);
    g_strv_builder_add(notes, note);
    if (!sides->is_by_run)
      g_strv_builder_add(notes,
                         _("Samples are those that the filter picks, and are not averaged."));
  }
  if (opf_simulated_caches_differ(comparison->before->profile, comparison->after->profile))
    g_strv_builder_add(notes, _("The runs simulated different caches, which alone changes their "
                                "misses."));
  if (sides->unshared & OPF_UNSHARED_KERNEL)
    g_strv_builder_add(notes, _("One run saw more of the kernel than the other, so only samples "
                                "outside the kernel are compared."));
  else if (sides->unshared & OPF_UNSHARED_UNSAMPLED)
    g_strv_builder_add(notes, _("Only one run knows how much time its samples missed, so that time "
                                "is left out."));
  if (sides->unshared & OPF_UNSHARED_CALLERS)
    g_strv_builder_add(notes, _("One run has no call stacks, so only self costs are compared."));
  if (sides->unshared & OPF_UNSHARED_SAMPLES)
    g_strv_builder_add(notes, _("The runs sampled no event in common, so only times and counters "
                                "are compared."));
  return g_strv_builder_end(notes);
}
