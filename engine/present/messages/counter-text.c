#include "config.h"

#include "present/messages/counter-text.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "base/units.h"
#include "present/messages/amounts.h"
#include "present/messages/wordings.h"

/* Above this share of the time, a count reads as whole. */
#define WHOLLY_COUNTED 0.9995

static const struct {
  const char *key;
  OpfMetricWords words;
} metric_words[] = {
    {"cpus-used",
     {N_("CPUs used"),
      N_("CPU time divided by elapsed time. Well below 1, the program mostly waited.")}},
    {"ghz",
     {N_("Clock rate in GHz"), N_("How fast the processor's clock ticked while the program ran.")}},
    {"ipc",
     {N_("Instructions per cycle"),
      N_("Higher is better. Below 1, the processor mostly waited for memory or recovered from "
         "wrongly guessed branches.")}},
    {"branch-miss-rate",
     {N_("Branch miss rate"),
      N_("The share of branches that were guessed wrongly. More than a few percent is costly.")}},
    {"cache-miss-rate",
     {N_("Cache miss rate"),
      N_("The share of the accesses to a cache that it could not serve: the last level on Intel, "
         "the second on AMD and the first on Arm.")}},
    {"l1d-miss-rate",
     {N_("L1 data miss rate"), N_("The share of reads whose data was not in the fastest cache.")}},
    {"l1i-miss-rate",
     {N_("L1 code miss rate"),
      N_("The share of instruction fetches whose code was not in the fastest cache.")}},
    {"llc-miss-rate",
     {N_("Last-level miss rate"),
      N_("The share of reads from the last-level cache that went on to main memory.")}},
    {"dtlb-miss-rate",
     {N_("Data TLB miss rate"),
      N_("The share of reads for which the page tables had to be searched.")}},
    {"itlb-miss-rate",
     {N_("Code TLB miss rate"),
      N_("The share of instruction fetches for which the page tables had to be searched.")}},
    {"simulated-l1-miss-rate",
     {N_("Simulated L1 miss rate"),
      N_("The share of reads and writes whose data was not in the model’s fastest cache.")}},
    {"simulated-cache-miss-rate",
     {N_("Simulated cache miss rate"),
      N_("The share of reads and writes whose data was in none of the model’s caches.")}},
    {"simulated-branch-miss-rate",
     {N_("Simulated branch miss rate"),
      N_("The share of branches that the model’s simple predictor guessed wrongly.")}},
    {"frontend-stalls",
     {N_("Front-end stalls"),
      N_("The share of cycles in which no instructions were ready to start.")}},
    {"backend-stalls",
     {N_("Back-end stalls"),
      N_("The share of cycles in which instructions waited for data or for a slow operation.")}},
};

OpfMetricWords opf_metric_words(const OpfMetric *metric)
{
  for (gsize i = 0; i < G_N_ELEMENTS(metric_words); i++)
    if (g_str_equal(metric_words[i].key, metric->key))
      return (OpfMetricWords){_(metric_words[i].words.title), _(metric_words[i].words.explanation)};
  g_return_val_if_reached(((OpfMetricWords){metric->key, ""}));
}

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
