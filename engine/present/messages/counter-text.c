#include "config.h"

#include "present/messages/counter-text.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "base/units.h"
#include "present/messages/amounts.h"
#include "present/messages/wordings.h"

/* Above this share of the time, a count reads as whole. */
#define WHOLLY_COUNTED 0.9995

char *opf_counter_figure_text(const OpfCounterFigure *figure)
{
  if (figure->state == OPF_COUNTER_NOT_SUPPORTED)
    return g_strdup(_("not supported"));
  if (figure->state == OPF_COUNTER_NOT_COUNTED)
    return g_strdup(_("not counted"));
  /* A small mean would lose much by rounding. */
  int decimals = figure->value.stddev > 0 && figure->value.mean < 100;
  if (g_str_equal(figure->unit, OPF_UNIT_EVENTS))
    return g_strdup_printf("%'.*f", decimals, figure->value.mean);
  return opf_format_weight(figure->value.mean, figure->unit);
}

char *opf_spread_text(OpfSpread spread)
{
  if (spread.mean <= 0)
    return g_strdup("");
  return g_strdup_printf(_("± %.1f%%"), 100 * spread.stddev / spread.mean);
}

char *opf_metric_text(const OpfMetric *metric)
{
  return metric->is_share ? opf_format_share(metric->value, 1)
                          : g_strdup_printf("%'.2f", metric->value);
}

char *opf_counter_figure_warning(const OpfCounterFigure *figure)
{
  if (figure->state != OPF_COUNTER_COUNTED || figure->counted >= WHOLLY_COUNTED) {
    g_autofree char *problem = opf_message_text(figure->problem);
    return opf_text_plain(problem);
  }
  g_autofree char *share = opf_format_share(figure->counted, 1);
  return g_strdup_printf(_("scaled up from %s of the time"), share);
}

const OpfMetric *opf_counter_scope_metric(const OpfCounterScope *scope, const char *key)
{
  for (guint i = 0; i < scope->metrics->len; i++)
    if (g_str_equal(g_array_index(scope->metrics, OpfMetric, i).key, key))
      return &g_array_index(scope->metrics, OpfMetric, i);
  return NULL;
}

char *opf_counter_scope_title(const OpfCounterScope *scope)
{
  if (!scope->thread)
    return g_strdup_printf(_("CPU %u"), scope->cpu);
  g_autofree char *name = opf_text_plain(scope->thread->name);
  return g_strchug(g_strdup_printf("%s (%u)", name, scope->thread->tid));
}

char *opf_counter_summary_runs_text(const OpfCounterSummary *summary)
{
  guint n = summary->n_runs;
  if (summary->cut_run != OPF_NONE)
    return g_strdup_printf(ngettext("%u run, without another that was cut short",
                                    "Mean of %u runs, without another that was cut short", n),
                           n);
  if (n < 2)
    return g_strdup(_("One run"));
  return g_strdup_printf(ngettext("Mean of %u run, ± the standard deviation",
                                  "Mean of %u runs, ± the standard deviation", n),
                         n);
}
