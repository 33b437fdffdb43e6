/* Every figure of a counter summary as a row, for programs. */
#include "present/sheets/counter-sheets.h"

#include <math.h>

#include "base/units.h"
#include "present/messages/wordings.h"
#include "present/sheets/grid.h"

/* A `stddev` or `counted` of NAN stays empty. */
static void add_row(OpfSheet *sheet, const OpfCounterScope *scope, const OpfCounterFigure *figure,
                    const char *reason)
{
  gboolean is_counted = figure->state == OPF_COUNTER_COUNTED;

  opf_grid_add_text(sheet, figure->name);
  opf_grid_add(sheet, (OpfSheetValue){opf_counter_state_names[figure->state],
                                      is_counted ? figure->value.mean : NAN});
  opf_grid_add_number(sheet, is_counted ? figure->value.stddev : NAN);
  opf_grid_add_text(sheet, figure->unit);
  opf_grid_add_number(sheet, is_counted ? figure->counted : NAN);
  opf_grid_add_text(sheet, scope->thread ? scope->thread->name : NULL);
  opf_grid_add_number(sheet, scope->thread ? (double)scope->thread->tid : NAN);
  opf_grid_add_number(sheet, scope->cpu != OPF_NO_CPU ? (double)scope->cpu : NAN);
  opf_grid_add_text(sheet, reason);
}

static void add_derived_row(OpfSheet *sheet, const OpfCounterScope *scope, const char *name,
                            const char *unit, OpfSpread value)
{
  add_row(sheet, scope, &(OpfCounterFigure){name, unit, OPF_COUNTER_COUNTED, "", value, NAN}, NULL);
}

/* `warnings` stands as the reason of the counters that have a value. */
static void add_scope(OpfSheet *sheet, const OpfCounterScope *scope, const char *warnings)
{
  for (guint i = 0; i < scope->figures->len; i++) {
    const OpfCounterFigure *figure = &g_array_index(scope->figures, OpfCounterFigure, i);
    g_autofree char *problem = opf_message_text(figure->problem);
    add_row(sheet, scope, figure, figure->state == OPF_COUNTER_COUNTED ? warnings : problem);
  }
  for (guint i = 0; i < scope->metrics->len; i++) {
    const OpfMetric *metric = &g_array_index(scope->metrics, OpfMetric, i);
    add_derived_row(sheet, scope, metric->key, "ratio", (OpfSpread){metric->value, NAN});
  }
}

static char *join_warnings(const OpfProfile *profile)
{
  GString *all = g_string_new(NULL);

  for (guint32 i = 0; i < profile->n_warnings; i++) {
    g_autofree char *text = opf_message_text(profile->warnings[i].message);
    g_string_append_printf(all, "%s%s", i > 0 ? " " : "", text);
  }
  return g_string_free(all, FALSE);
}

OpfSheet *opf_counter_data_sheet_new(const OpfCounterSummary *summary)
{
  g_autofree char *warnings = join_warnings(summary->profile);
  const OpfCounterScope *total = &summary->total;
  OpfSheet *sheet = opf_grid_new();

  opf_grid_add_column(sheet, "name", NULL, OPF_SHEET_TEXT);
  opf_grid_add_column(sheet, "value", NULL, OPF_SHEET_FIGURE);
  opf_grid_add_column(sheet, "stddev", NULL, OPF_SHEET_WEIGHT);
  opf_grid_add_column(sheet, "unit", NULL, OPF_SHEET_TEXT);
  opf_grid_add_column(sheet, "counted", NULL, OPF_SHEET_WEIGHT);
  opf_grid_add_column(sheet, "thread", NULL, OPF_SHEET_TEXT);
  opf_grid_add_column(sheet, "tid", NULL, OPF_SHEET_INTEGER);
  opf_grid_add_column(sheet, "cpu", NULL, OPF_SHEET_INTEGER);
  opf_grid_add_column(sheet, "reason", NULL, OPF_SHEET_TEXT);

  add_scope(sheet, total, warnings);
  add_derived_row(sheet, total, "elapsed", OPF_UNIT_NANOSECONDS, summary->elapsed);
  if (summary->has_cpu_times) {
    add_derived_row(sheet, total, "user", OPF_UNIT_NANOSECONDS, summary->user);
    add_derived_row(sheet, total, "system", OPF_UNIT_NANOSECONDS, summary->system);
  }
  for (guint i = 0; i < summary->threads->len; i++)
    add_scope(sheet, &g_array_index(summary->threads, OpfCounterScope, i), NULL);
  for (guint i = 0; i < summary->cpus->len; i++)
    add_scope(sheet, &g_array_index(summary->cpus, OpfCounterScope, i), NULL);
  return sheet;
}
