#include "config.h"

#include "present/messages/lab-text.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"

const char *opf_lab_outcome_title(OpfLabOutcome outcome)
{
  static const char *const titles[OPF_N_LAB_OUTCOMES] = {
      /* Translators: these say how far a student has come with a lab. */
      N_("Measured"),
      N_("The program did not finish"),
      N_("The answer is wrong"),
      N_("The program has not changed"),
      N_("Not at the goal yet"),
      N_("Goal reached"),
  };
  return _(titles[outcome]);
}

/* "CPU time". */
static const char *measure_title(const char *measure)
{
  if (g_str_equal(measure, OPF_MEASURE_CPU_TIME))
    return _("CPU time");
  if (g_str_equal(measure, OPF_MEASURE_STALLS))
    return _("Time in stalls");
  if (g_str_equal(measure, OPF_MEASURE_JITTER))
    return _("Jitter");
  if (g_str_equal(measure, OPF_MEASURE_LATENESS))
    /* Translators: how late a periodic program ends. It is judged by this and not its jitter. */
    return _("The program’s own lateness, on a busy machine");
  return g_str_equal(measure, OPF_MEASURE_ELAPSED) ? _("Elapsed time") : opf_event_title(measure);
}

static char *format_figure(double value, const char *unit)
{
  return g_str_equal(unit, OPF_UNIT_EVENTS) ? opf_format_count(round(value))
                                            : opf_format_weight(value, unit);
}

static char *describe_figures(const OpfLabResult *result)
{
  g_autofree char *title = opf_text_plain(measure_title(result->measure));
  g_autofree char *after = format_figure(result->after, result->unit);

  if (isnan(result->before))
    /* Translators: a title such as "CPU time", and an amount. */
    return g_strdup_printf(_("%s: %s."), title, after);
  g_autofree char *before = format_figure(result->before, result->unit);
  /* Translators: a title such as "CPU time", and its amounts before and after a change. */
  return g_strdup_printf(_("%s: %s to %s."), title, before, after);
}

char *opf_lab_result_text(const OpfLabResult *result)
{
  if (result->outcome == OPF_LAB_WRONG)
    return g_strdup(_("The change has altered what the program computes, so its speed does not "
                      "count."));
  if (result->outcome == OPF_LAB_FAILED)
    return g_strdup(_("It failed or was stopped. Its output may say why."));
  if (isnan(result->after))
    return g_strdup(_("This run did not measure what the goal is about."));

  g_autofree char *figures = describe_figures(result);
  if (isnan(result->goal) || result->outcome == OPF_LAB_REACHED)
    return g_steal_pointer(&figures);
  g_autofree char *goal = format_figure(result->goal, result->unit);
  /* Translators: a sentence such as "CPU time: 1.70 s.", and an amount. */
  return g_strdup_printf(_("%s The goal is %s or less."), figures, goal);
}
