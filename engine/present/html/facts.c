/* The report's tables about whole runs: their counters, and what ran where. */
#include "config.h"

#include "present/html/report.h"

#include <glib/gi18n.h>

#include "present/messages/amounts.h"
#include "present/messages/counter-text.h"

static void write_value(const OpfReportSide *side, const char *value, OpfSpread spread,
                        const char *warning, FILE *stream)
{
  g_autofree char *spread_text = opf_spread_text(spread);

  fputs("<td>", stream);
  opf_html_element(stream, "span", NULL, value);
  if (side->counters->n_runs > 1 && spread.stddev > 0)
    opf_html_element(stream, "small", NULL, spread_text);
  if (*warning)
    opf_html_element(stream, "small", NULL, warning);
  fputs("</td>", stream);
}

static void begin_row(const char *title, FILE *stream)
{
  fputs("<tr>", stream);
  opf_html_element(stream, "th", NULL, title);
}

/* `figures` has, for each side, a table of its OpfCounterFigure by name. */
static void write_counter(const OpfReport *report, GHashTable *const *figures, const char *name,
                          FILE *stream)
{
  begin_row(name, stream);
  for (guint i = 0; i < report->n_sides; i++) {
    const OpfCounterFigure *figure = g_hash_table_lookup(figures[i], name);
    if (!figure) {
      fputs("<td></td>", stream);
      continue;
    }
    g_autofree char *value = opf_counter_figure_text(figure);
    g_autofree char *warning = opf_counter_figure_warning(figure);
    write_value(&report->sides[i], value, figure->value, warning, stream);
  }
  fputs("</tr>\n", stream);
}

static void write_counters(const OpfReport *report, FILE *stream)
{
  g_autoptr(GHashTable) first = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) second = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  GHashTable *const figures[] = {first, second};

  for (guint i = 0; i < report->n_sides; i++) {
    const GArray *all = report->sides[i].counters->total.figures;
    for (guint k = 0; k < all->len; k++) {
      OpfCounterFigure *figure = &g_array_index(all, OpfCounterFigure, k);
      if (!g_hash_table_contains(first, figure->name))
        g_ptr_array_add(names, (gpointer)figure->name);
      g_hash_table_insert(i == 0 ? first : second, (gpointer)figure->name, figure);
    }
  }
  for (guint i = 0; i < names->len; i++)
    write_counter(report, figures, names->pdata[i], stream);
}

static void write_metric(const OpfReport *report, const OpfMetric *wanted, FILE *stream)
{
  begin_row(wanted->title, stream);
  for (guint i = 0; i < report->n_sides; i++) {
    const OpfMetric *metric =
        opf_counter_scope_metric(&report->sides[i].counters->total, wanted->key);
    g_autofree char *value = metric ? opf_metric_text(metric) : g_strdup("");
    opf_html_element(stream, "td", NULL, value);
  }
  fputs("</tr>\n", stream);
}

static void write_metrics(const OpfReport *report, FILE *stream)
{
  for (guint i = 0; i < report->n_sides; i++) {
    const GArray *metrics = report->sides[i].counters->total.metrics;
    for (guint k = 0; k < metrics->len; k++) {
      const OpfMetric *metric = &g_array_index(metrics, OpfMetric, k);
      if (i == 0 || !opf_counter_scope_metric(&report->sides[0].counters->total, metric->key))
        write_metric(report, metric, stream);
    }
  }
}

/* `member` is the offset of an OpfSpread in OpfCounterSummary. */
static void write_time(const OpfReport *report, const char *title, gsize member, FILE *stream)
{
  begin_row(title, stream);
  for (guint i = 0; i < report->n_sides; i++) {
    const OpfCounterSummary *counters = report->sides[i].counters;
    OpfSpread time = G_STRUCT_MEMBER(OpfSpread, counters, member);
    gboolean is_known =
        member == offsetof(OpfCounterSummary, elapsed) ? time.mean > 0 : counters->has_cpu_times;
    g_autofree char *value = is_known ? opf_format_duration(time.mean) : g_strdup("");
    write_value(&report->sides[i], value, time, "", stream);
  }
  fputs("</tr>\n", stream);
}

void opf_html_counters(const OpfReport *report, FILE *stream)
{
  const OpfCounterSummary *first = report->sides[0].counters;
  const OpfCounterSummary *last = report->sides[report->n_sides - 1].counters;

  if (first->total.figures->len == 0 && last->total.figures->len == 0)
    return;
  opf_html_begin_section(stream, "counters", _("Counters"),
                         _("These are counted, not sampled, and cover whole runs."));
  opf_html_begin_sides_table(stream, report, "figures");
  write_time(report, _("Elapsed time"), offsetof(OpfCounterSummary, elapsed), stream);
  if (first->has_cpu_times || last->has_cpu_times) {
    write_time(report, _("User time"), offsetof(OpfCounterSummary, user), stream);
    write_time(report, _("System time"), offsetof(OpfCounterSummary, system), stream);
  }
  write_metrics(report, stream);
  write_counters(report, stream);
  fputs("</table>\n</section>\n", stream);
}

typedef enum {
  FACT_COMMAND,
  FACT_DATE,
  FACT_RUNS,
  FACT_EVENT,
  FACT_SAMPLES,
  FACT_HOST,
  FACT_PROCESSOR,
  FACT_CPUS,
  FACT_KERNEL,
  N_FACTS,
} Fact;

static char *describe_samples(const OpfFilter *filter)
{
  return filter->n_sources > 0 &&
                 opf_event_counts_samples(filter->profile, filter->sources[0].event)
             ? g_strdup_printf("%'.0f", filter->cost.samples)
             : NULL;
}

/* Fills in `facts` with new strings, or NULL for what is not known. */
static void find_facts(const OpfReportSide *side, char *facts[N_FACTS])
{
  const OpfProfile *profile = side->filter->profile;
  const OpfRun *run = profile->runs;

  facts[FACT_EVENT] = g_strdup(side->filter->event);
  facts[FACT_SAMPLES] = describe_samples(side->filter);
  if (profile->n_runs == 0)
    return;
  facts[FACT_COMMAND] =
      g_strdup(run->target == OPF_TARGET_SYSTEM ? _("Whole system") : run->command);
  facts[FACT_DATE] = opf_format_date(run->date);
  facts[FACT_RUNS] = profile->n_runs > 1 ? g_strdup_printf("%'u", profile->n_runs) : NULL;
  facts[FACT_HOST] = g_strdup(run->host);
  facts[FACT_PROCESSOR] = g_strdup(run->processor);
  facts[FACT_CPUS] = run->n_cpus > 0 ? g_strdup_printf("%'u", run->n_cpus) : NULL;
  facts[FACT_KERNEL] = g_strdup(run->kernel);
}

void opf_html_runs(const OpfReport *report, FILE *stream)
{
  static const char *const titles[N_FACTS] = {
      N_("Command"), N_("Recorded"),  N_("Runs"), N_("Event"),  N_("Samples"),
      N_("Host"),    N_("Processor"), N_("CPUs"), N_("Kernel"),
  };
  char *facts[G_N_ELEMENTS(report->sides)][N_FACTS] = {{NULL}};

  for (guint i = 0; i < report->n_sides; i++)
    find_facts(&report->sides[i], facts[i]);
  opf_html_begin_section(stream, "runs", _("How It Was Measured"), NULL);
  opf_html_begin_sides_table(stream, report, "facts");
  for (Fact fact = 0; fact < N_FACTS; fact++) {
    g_autofree char *first = facts[0][fact], *second = facts[1][fact];
    if (!(first && *first) && !(second && *second))
      continue;
    begin_row(_(titles[fact]), stream);
    for (guint i = 0; i < report->n_sides; i++)
      opf_html_element(stream, "td", NULL, facts[i][fact] ? facts[i][fact] : "");
    fputs("</tr>\n", stream);
  }
  fputs("</table>\n</section>\n", stream);
}
