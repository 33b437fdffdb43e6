#include "config.h"

#include "cli/counter-report.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/messages/amounts.h"
#include "present/messages/counter-text.h"

#define VALUE_WIDTH 18
#define SPREAD_WIDTH 10

typedef struct {
  FILE *stream;
  gboolean with_spread;
  gsize name_width;
} Layout;

static void append_right(GString *line, const char *text, gsize width)
{
  g_string_append_printf(line, "%*s%s", (int)(width - MIN(width, opf_text_width(text))), "", text);
}

static void print_line(const Layout *layout, const char *value, OpfSpread spread, const char *name,
                       const char *remark)
{
  g_autoptr(GString) line = g_string_new(NULL);
  g_autofree char *spread_text = opf_spread_text(spread);
  append_right(line, value, VALUE_WIDTH);
  if (layout->with_spread)
    append_right(line, spread_text, SPREAD_WIDTH);
  g_string_append_printf(line, "  %s", name);
  append_right(line, "", layout->name_width - MIN(layout->name_width, opf_text_width(name)));
  g_string_append_printf(line, "  %s", remark);
  fprintf(layout->stream, "%s\n", g_strchomp(line->str));
}

static char *remark_on(const OpfCounterScope *scope, guint index)
{
  GString *remark = g_string_new(NULL);
  for (guint i = 0; i < scope->metrics->len; i++) {
    const OpfMetric *metric = &g_array_index(scope->metrics, OpfMetric, i);
    g_autofree char *value = opf_metric_text(metric);
    if (metric->counter == index) {
      g_string_append_printf(remark, _("%s: %s"), metric->title, value);
      g_string_append(remark, "  ");
    }
  }
  g_autofree char *warning =
      opf_counter_figure_warning(&g_array_index(scope->figures, OpfCounterFigure, index));
  if (*warning)
    g_string_append_printf(remark, "(%s)", warning);
  return g_string_free(remark, FALSE);
}

/* Only the totals list what was not counted at all. */
static void print_scope(const Layout *layout, const OpfCounterScope *scope,
                        const OpfCounterScope *total)
{
  for (guint i = 0; i < scope->figures->len; i++) {
    const OpfCounterFigure *figure = &g_array_index(scope->figures, OpfCounterFigure, i);
    if (scope != total &&
        g_array_index(total->figures, OpfCounterFigure, i).state != OPF_COUNTER_COUNTED)
      continue;
    g_autofree char *value = opf_counter_figure_text(figure);
    g_autofree char *name = opf_text_plain(figure->name);
    g_autofree char *remark = remark_on(scope, i);
    print_line(layout, value, figure->value, name, remark);
  }
  fputc('\n', layout->stream);
}

static void print_parts(const Layout *layout, const GArray *scopes, const OpfCounterScope *total)
{
  for (guint i = 0; i < scopes->len; i++) {
    const OpfCounterScope *scope = &g_array_index(scopes, OpfCounterScope, i);
    g_autofree char *title = opf_counter_scope_title(scope);
    fprintf(layout->stream, "%s\n", title);
    print_scope(layout, scope, total);
  }
}

static void print_time(const Layout *layout, OpfSpread time, const char *name)
{
  g_autofree char *value = opf_format_duration(time.mean);
  print_line(layout, value, time, name, "");
}

static void print_heading(const OpfCounterSummary *summary, FILE *stream)
{
  const OpfRun *run = summary->profile->runs;
  g_autofree char *target =
      opf_text_plain(run->target == OPF_TARGET_SYSTEM ? _("Whole system") : run->command);
  g_autofree char *runs = opf_counter_summary_runs_text(summary);
  if (summary->n_runs > 1 || summary->cut_run != OPF_NONE)
    fprintf(stream, "%s\n%s\n\n", target, runs);
  else
    fprintf(stream, "%s\n\n", target);
}

void opf_cli_counters_write_text(const OpfCounterSummary *summary, FILE *stream)
{
  Layout layout = {stream, summary->n_runs > 1};
  for (guint i = 0; i < summary->total.figures->len; i++) {
    g_autofree char *name =
        opf_text_plain(g_array_index(summary->total.figures, OpfCounterFigure, i).name);
    layout.name_width = MAX(layout.name_width, opf_text_width(name));
  }

  fputc('\n', stream);
  print_parts(&layout, summary->threads, &summary->total);
  print_parts(&layout, summary->cpus, &summary->total);
  print_heading(summary, stream);
  print_scope(&layout, &summary->total, &summary->total);
  print_time(&layout, summary->elapsed, _("elapsed time"));
  if (summary->has_cpu_times) {
    print_time(&layout, summary->user, _("user time"));
    print_time(&layout, summary->system, _("system time"));
  }
}
