#include "config.h"

#include "cli/counter-report.h"

#include <glib/gi18n.h>

#include "base/text.h"
#include "present/messages/counter-text.h"
#include "present/sheets/counter-sheets.h"

static void print_scope(const OpfCounterSummary *summary, const OpfCounterScope *scope,
                        FILE *stream)
{
  g_autoptr(OpfSheet) sheet = opf_counter_sheet_new(summary, scope, OPF_IN_TERMINAL);

  opf_sheet_write_list(sheet, stream);
  fputc('\n', stream);
}

static void print_parts(const OpfCounterSummary *summary, const GArray *scopes, FILE *stream)
{
  for (guint i = 0; i < scopes->len; i++) {
    const OpfCounterScope *scope = &g_array_index(scopes, OpfCounterScope, i);
    g_autofree char *title = opf_counter_scope_title(scope);
    fprintf(stream, "%s\n", title);
    print_scope(summary, scope, stream);
  }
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
  g_autoptr(OpfSheet) overview = opf_counter_overview_sheet_new(summary, OPF_IN_TERMINAL);

  fputc('\n', stream);
  print_parts(summary, summary->threads, stream);
  print_parts(summary, summary->cpus, stream);
  print_heading(summary, stream);
  print_scope(summary, &summary->total, stream);
  opf_sheet_write_list(overview, stream);
}

void opf_cli_counters_write_csv(const OpfCounterSummary *summary, FILE *stream)
{
  g_autoptr(OpfSheet) sheet = opf_counter_data_sheet_new(summary);
  g_autoptr(GArray) rows = opf_sheet_all_rows(sheet);

  opf_sheet_write_csv(sheet, rows, stream);
}
