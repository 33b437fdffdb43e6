#include "config.h"

#include "present/sheets/counter-sheets.h"

#include <glib/gi18n.h>
#include <math.h>

#include "events/generic.h"
#include "present/messages/amounts.h"
#include "present/messages/cache-text.h"
#include "present/messages/counter-text.h"
#include "present/sheets/grid.h"

/* In a terminal, these keep the lists of one report in line with each other. */
#define VALUE_WIDTH 18
#define SPREAD_WIDTH 8
/* More would make the table too slow to lay out. The totals list them all. */
#define MOST_COUNTER_COLUMNS 64

static const OpfCounterFigure *figure_at(const OpfCounterScope *scope, guint index)
{
  return &g_array_index(scope->figures, OpfCounterFigure, index);
}

static const OpfMetric *metric_at(const OpfCounterScope *scope, guint index)
{
  return &g_array_index(scope->metrics, OpfMetric, index);
}

static OpfSheet *list_new(const OpfCounterSummary *summary)
{
  OpfSheet *sheet = opf_grid_new();

  opf_grid_add_column(sheet, "name", _("Counter"), OPF_SHEET_TEXT);
  opf_sheet_add_column(sheet, (OpfSheetColumn){"value", _("Value"), OPF_SHEET_FIGURE, OPF_FOR_ALL,
                                               .width = VALUE_WIDTH});
  if (summary->n_runs > 1)
    opf_sheet_add_column(sheet, (OpfSheetColumn){"spread", _("Spread"), OPF_SHEET_FIGURE,
                                                 OPF_FOR_ALL, .width = SPREAD_WIDTH});
  opf_grid_add_column(sheet, "note", _("Meaning"), OPF_SHEET_NOTE);
  return sheet;
}

static void add_spread(OpfSheet *sheet, const OpfCounterSummary *summary, OpfSpread spread)
{
  if (summary->n_runs > 1)
    opf_grid_take_figure(sheet, opf_spread_text(spread), spread.stddev);
}

static char *list_ratios_and_warning(const OpfCounterScope *scope, guint index, const char *warning)
{
  GString *note = g_string_new(NULL);

  for (guint i = 0; i < scope->metrics->len; i++) {
    const OpfMetric *metric = metric_at(scope, i);
    g_autofree char *value = opf_metric_text(metric);
    if (metric->counter == index) {
      g_string_append_printf(note, _("%s: %s"), opf_metric_words(metric).title, value);
      g_string_append(note, "  ");
    }
  }
  if (*warning)
    g_string_append_printf(note, "(%s)", warning);
  return g_string_free(note, FALSE);
}

static char *note_on(const OpfProfile *profile, const OpfCounterScope *scope, guint index,
                     OpfMedium medium)
{
  g_autofree char *warning = opf_counter_figure_warning(figure_at(scope, index));

  if (medium == OPF_IN_TERMINAL)
    return list_ratios_and_warning(scope, index, warning);
  if (medium == OPF_IN_REPORT || *warning)
    return g_steal_pointer(&warning);

  const OpfGenericEvent *generic = opf_generic_for_recorded(figure_at(scope, index)->name);
  return g_strdup(generic ? opf_cache_explanation(profile, generic->name) ?: generic->explanation
                          : "");
}

static OpfSheetValue figure_cell(const OpfCounterFigure *figure, const char *text)
{
  gboolean is_counted = figure->state == OPF_COUNTER_COUNTED;
  return (OpfSheetValue){text, is_counted ? figure->value.mean : NAN, .is_dim = !is_counted};
}

OpfSheet *opf_counter_sheet_new(const OpfCounterSummary *summary, const OpfCounterScope *scope,
                                OpfMedium medium)
{
  OpfSheet *sheet = list_new(summary);

  for (guint i = 0; i < scope->figures->len; i++) {
    if (scope != &summary->total && figure_at(&summary->total, i)->state != OPF_COUNTER_COUNTED)
      continue;
    const OpfCounterFigure *figure = figure_at(scope, i);
    g_autofree char *value = opf_counter_figure_text(figure);
    g_autofree char *note = note_on(summary->profile, scope, i, medium);
    opf_grid_add(sheet, figure_cell(figure, figure->name));
    opf_grid_add(sheet, figure_cell(figure, value));
    add_spread(sheet, summary, figure->value);
    opf_grid_add(sheet, figure_cell(figure, note));
  }
  return sheet;
}

static void add_times(OpfSheet *sheet, const OpfCounterSummary *summary, OpfMedium medium)
{
  const struct {
    OpfSpread time;
    gboolean is_known;
    const char *titles[OPF_N_MEDIA];
    const char *explanation;
  } times[] = {
      {summary->elapsed,
       summary->elapsed.mean > 0 || medium != OPF_IN_REPORT,
       {_("elapsed time"), _("Elapsed time"), _("Elapsed")},
       _("The time from start to end, as a clock on the wall shows it.")},
      {summary->user,
       summary->has_cpu_times,
       {_("user time"), _("User time"), _("User time")},
       _("CPU time in the program and its libraries.")},
      {summary->system,
       summary->has_cpu_times,
       {_("system time"), _("System time"), _("System time")},
       _("CPU time in the kernel, working for the program.")},
  };

  /* An unknown time keeps its row, so that two runs' rows are in one order. */
  for (gsize i = 0; i < G_N_ELEMENTS(times); i++) {
    gboolean is_known = times[i].is_known;
    /* Translators: %s is a time's title, such as "User time". The recording was paused. */
    g_autofree char *with_pauses = g_strdup_printf(_("%s, with pauses"), times[i].titles[medium]);
    opf_grid_add_text(sheet, summary->paused > 0 ? with_pauses : times[i].titles[medium]);
    opf_grid_take_figure(sheet, is_known ? opf_format_duration(times[i].time.mean) : NULL,
                         times[i].time.mean);
    add_spread(sheet, summary, times[i].time);
    opf_grid_add_text(sheet, is_known && medium == OPF_IN_WINDOW ? times[i].explanation : NULL);
  }
}

OpfSheet *opf_counter_overview_sheet_new(const OpfCounterSummary *summary, OpfMedium medium)
{
  OpfSheet *sheet = list_new(summary);

  add_times(sheet, summary, medium);
  for (guint i = 0; medium != OPF_IN_TERMINAL && i < summary->total.metrics->len; i++) {
    const OpfMetric *metric = metric_at(&summary->total, i);
    OpfMetricWords words = opf_metric_words(metric);
    words.explanation = opf_cache_explanation(summary->profile, metric->key) ?: words.explanation;
    opf_grid_add_text(sheet, words.title);
    opf_grid_take_figure(sheet, opf_metric_text(metric), metric->value);
    add_spread(sheet, summary, (OpfSpread){0});
    opf_grid_add_text(sheet, medium == OPF_IN_WINDOW ? words.explanation : NULL);
  }
  return sheet;
}

/* `shown` has the indexes of the figures that have a column. */
static void add_scope_row(OpfSheet *sheet, const OpfCounterScope *scope,
                          const OpfCounterScope *total, const GArray *shown)
{
  g_autofree char *title = opf_counter_scope_title(scope);

  opf_grid_add_text(sheet, title);
  for (guint i = 0; i < shown->len; i++) {
    const OpfCounterFigure *figure = figure_at(scope, g_array_index(shown, guint, i));
    g_autofree char *value = opf_counter_figure_text(figure);
    g_autofree char *spread = opf_spread_text(figure->value);
    g_autofree char *both = g_strjoin("  ", value, figure->value.stddev > 0 ? spread : NULL, NULL);
    opf_grid_add(sheet, figure_cell(figure, both));
  }
  for (guint i = 0; i < total->metrics->len; i++) {
    const OpfMetric *metric = opf_counter_scope_metric(scope, metric_at(total, i)->key);
    opf_grid_take_figure(sheet, metric ? opf_metric_text(metric) : NULL,
                         metric ? metric->value : NAN);
  }
}

OpfSheet *opf_counter_scopes_sheet_new(const OpfCounterSummary *summary, const GArray *scopes)
{
  const OpfCounterScope *total = &summary->total;
  g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(guint));
  OpfSheet *sheet = opf_grid_new();

  opf_grid_add_column(sheet, "name", scopes == summary->threads ? _("Thread") : _("CPU"),
                      OPF_SHEET_TEXT);
  for (guint i = 0; i < total->figures->len && shown->len < MOST_COUNTER_COLUMNS; i++) {
    const OpfCounterFigure *figure = figure_at(total, i);
    if (figure->state != OPF_COUNTER_COUNTED)
      continue;
    g_array_append_val(shown, i);
    opf_sheet_add_column(sheet, (OpfSheetColumn){figure->name, figure->name, OPF_SHEET_FIGURE,
                                                 OPF_FOR_ALL, .whole = figure->value.mean});
  }
  for (guint i = 0; i < total->metrics->len; i++)
    opf_grid_add_column(sheet, metric_at(total, i)->key,
                        opf_metric_words(metric_at(total, i)).title, OPF_SHEET_FIGURE);
  for (guint i = 0; i < scopes->len; i++)
    add_scope_row(sheet, &g_array_index(scopes, OpfCounterScope, i), total, shown);
  return sheet;
}
