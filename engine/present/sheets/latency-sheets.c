#include "config.h"

#include "present/sheets/latency-sheets.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/messages/amounts.h"
#include "present/messages/latency-text.h"
#include "present/sheets/grid.h"

OpfSheet *opf_latency_sheet_new(const OpfLatency *latency)
{
  static const char *const keys[] = {"tid",        "pid",        "period_count", "period_median",
                                     "period_p99", "period_max", "wakeup_count", "wakeup_median",
                                     "wakeup_p99", "wakeup_max"};
  const OpfProfile *profile = latency->filter->profile;
  OpfSheet *grid = opf_grid_new();

  opf_grid_add_column(grid, "name", NULL, OPF_SHEET_TEXT);
  for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
    opf_grid_add_column(grid, keys[i], NULL, OPF_SHEET_INTEGER);
  for (guint32 i = 0; i < latency->n_threads; i++) {
    const OpfPeriodicThread *thread = &latency->threads[i];
    const OpfThread *row = &profile->threads[thread->thread];

    opf_grid_add_text(grid, row->name);
    opf_grid_add_number(grid, row->tid);
    opf_grid_add_number(grid, profile->processes[row->process].pid);
    for (guint k = 0; k < 2; k++) {
      const OpfDistribution *times = k == 0 ? &thread->period : &thread->wakeup;
      const double figures[] = {times->count, (double)times->median, (double)times->p99,
                                (double)times->max};
      for (gsize f = 0; f < G_N_ELEMENTS(figures); f++)
        opf_grid_add_number(grid, times->count > 0 ? figures[f] : NAN);
    }
  }
  return grid;
}

OpfSheet *opf_outlier_sheet_new(const OpfProfile *profile, const OpfPeriodicThread *thread)
{
  OpfSheet *grid = opf_grid_new();

  /* Translators: one of the longest periods of a thread, or of its delays after waking. */
  opf_grid_add_column(grid, "outlier", _("Outlier"), OPF_SHEET_TEXT);
  opf_grid_add_column(grid, "start", C_("time", "Start"), OPF_SHEET_FIGURE);
  opf_grid_add_column(grid, "duration", _("Length"), OPF_SHEET_FIGURE);
  opf_grid_add_column(grid, "cause", _("Cause"), OPF_SHEET_NOTE);
  for (guint i = 0; i < thread->outliers->len; i++) {
    const OpfOutlier *outlier = &g_array_index(thread->outliers, OpfOutlier, i);
    double start = (double)outlier->span->start - (double)profile->start;
    double length = (double)(outlier->span->end - outlier->span->start);
    g_autofree char *cause = opf_outlier_text(profile, outlier);

    opf_grid_add_text(grid, outlier->cause ? _("Long period") : _("Late wake-up"));
    opf_grid_take_figure(grid, g_strdup_printf(_("%.3f s"), start / OPF_NS_PER_SECOND), start);
    opf_grid_take_figure(grid, opf_format_duration(length), length);
    opf_grid_add_text(grid, cause);
  }
  return grid;
}
