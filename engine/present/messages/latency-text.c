#include "config.h"

#include "present/messages/latency-text.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/wakers.h"
#include "present/messages/account-text.h"
#include "present/messages/amounts.h"
#include "present/messages/stall-text.h"
#include "present/messages/titles.h"

#define MOST_NAMED_WAKERS 3

char *opf_periodic_thread_title(const OpfProfile *profile, const OpfPeriodicThread *thread)
{
  const OpfThread *row = &profile->threads[thread->thread];
  g_autofree char *label = opf_task_label(row->name, row->tid);
  g_autofree char *period = opf_format_duration((double)thread->period.median);

  /* Translators: a thread, and how often it runs. */
  return g_strdup_printf(_("%s, every %s"), label, period);
}

char *opf_distribution_text(const OpfDistribution *distribution, OpfTimingKind kind)
{
  g_autofree char *median = opf_format_duration((double)distribution->median);
  g_autofree char *p99 = opf_format_duration((double)distribution->p99);
  g_autofree char *max = opf_format_duration((double)distribution->max);

  return g_strdup_printf(kind == OPF_TIMING_PERIOD
                             /* Translators: here and below, each %s is a duration. */
                             ? _("Period: median %s, 99%% within %s, worst %s")
                             : _("Waking to running: median %s, 99%% within %s, worst %s"),
                         median, p99, max);
}

static char *describe_waker(const char *name)
{
  /* Translators: this stands in a list after "Woken by:". */
  return g_str_equal(name, OPF_NAME_INTERRUPT) ? g_strdup(_("an interrupt"))
                                               : g_strdup_printf(_("“%s”"), name);
}

char *opf_wakers_text(const OpfPeriodicThread *thread)
{
  g_autoptr(GString) list = g_string_new(NULL);

  for (guint i = 0; i < MIN(thread->wakers->len, MOST_NAMED_WAKERS); i++) {
    const OpfTiming *waker = thread->wakers->pdata[i];
    g_autofree char *name = describe_waker(waker->name);
    g_autofree char *share = opf_format_share((double)waker->count, thread->wakeup.count);

    g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", name);
    if (thread->wakers->len > 1)
      g_string_append_printf(list, " (%s)", share);
  }
  /* Translators: %s is "an interrupt" or a thread's name, or a list of those with their shares. */
  return list->len > 0 ? g_strdup_printf(_("Woken by: %s"), list->str) : NULL;
}

static char *describe_wakeup(const OpfSpan *span)
{
  gboolean was_idle = g_str_equal(span->detail, OPF_NAME_IDLE);

  if (g_str_equal(span->name, OPF_NAME_INTERRUPT))
    return g_strdup_printf(!*span->detail ? _("Woken by an interrupt")
                           : was_idle     ? _("Woken by an interrupt on an idle CPU")
                                      /* Translators: here and below, each %s is a thread's name. */
                                      : _("Woken by an interrupt, but “%s” ran"),
                           span->detail);
  return g_strdup_printf(!*span->detail ? _("Woken by “%s”")
                         : was_idle     ? _("Woken by “%s” on an idle CPU")
                                        : _("Woken by “%s”, but “%s” ran"),
                         span->name, span->detail);
}

char *opf_outlier_text(const OpfProfile *profile, const OpfOutlier *outlier)
{
  if (outlier->wakeup)
    return describe_wakeup(outlier->wakeup);
  if (outlier->cause->is_doubtful)
    return g_strdup(_("Too short to tell"));

  g_autofree char *cause = opf_stall_cause_text(profile, outlier->cause);
  g_autofree char *place = opf_site_text(profile, outlier->cause->site);
  /* Translators: what a thread does, such as "Waits for a lock", and a function with its line. */
  return place ? g_strdup_printf(C_("cause in function", "%s, in %s"), cause, place)
               : g_steal_pointer(&cause);
}

char *opf_bar_edge_text(const OpfBars *bars, guint bar)
{
  guint64 last = bars->start + bars->n_bars * bars->width;
  gboolean is_short = last < OPF_NS_PER_MS;
  double unit = is_short ? OPF_NS_PER_US : OPF_NS_PER_MS;
  int decimals = (int)MAX(ceil(-log10((double)bars->width / unit) - 1e-9), 0);
  g_autofree char *number =
      g_strdup_printf("%'.*f", decimals, (double)(bars->start + bar * bars->width) / unit);

  return g_strdup_printf(is_short ? _("%s µs") : _("%s ms"), number);
}
