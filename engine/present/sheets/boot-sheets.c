#include "config.h"

#include "present/sheets/boot-sheets.h"

#include <glib/gi18n.h>
#include <math.h>

#include "present/messages/amounts.h"
#include "present/messages/boot-text.h"
#include "present/sheets/grid.h"

static void add_time(OpfSheet *grid, double time)
{
  opf_grid_take_figure(grid, isnan(time) ? NULL : opf_format_duration(time), time);
}

/* Both may be NULL. */
static char *describe(const OpfBoot *boot, const OpfSpan *unit, const OpfBootStep *step)
{
  g_autofree char *activity = step ? opf_boot_activity_text(boot, step) : NULL;
  const char *outcome = unit ? opf_start_outcome_text(unit) : NULL;

  return outcome && activity ? g_strdup_printf("%s; %s", outcome, activity)
                             : g_strdup(outcome ?: activity);
}

OpfSheet *opf_boot_chain_sheet_new(const OpfBoot *boot)
{
  OpfSheet *grid = opf_grid_new();

  opf_grid_add_column(grid, "name", _("The boot waited for"), OPF_SHEET_TEXT);
  opf_grid_add_column(grid, "start", _("Start"), OPF_SHEET_FIGURE);
  opf_grid_add_column(grid, "delay", _("Delay"), OPF_SHEET_FIGURE);
  opf_grid_add_column(grid, "cause", _("Cause"), OPF_SHEET_NOTE);
  for (guint32 i = 0; i < boot->n_steps; i++) {
    const OpfBootStep *step = &boot->steps[i];
    if (!opf_boot_step_is_notable(boot, step))
      continue;
    g_autofree char *title = opf_boot_step_title(step);
    g_autofree char *cause = describe(boot, step->kind == OPF_STEP_UNIT ? step->span : NULL, step);

    opf_grid_add_text(grid, title);
    add_time(grid, (double)(step->start - boot->start));
    add_time(grid, opf_boot_step_length(step));
    opf_grid_add_text(grid, cause);
  }
  return grid;
}

static double delay_of(const OpfUnitRow *row)
{
  return row->step ? opf_boot_step_length(row->step) : 0;
}

static double duration_of(const OpfUnitRow *row)
{
  return row->span ? (double)(row->span->end - row->span->start) : 0;
}

static int compare_units(gconstpointer first, gconstpointer second)
{
  const OpfUnitRow *a = *(const OpfUnitRow *const *)first, *b = *(const OpfUnitRow *const *)second;
  double difference =
      delay_of(b) != delay_of(a) ? delay_of(b) - delay_of(a) : duration_of(b) - duration_of(a);
  return (difference > 0) - (difference < 0);
}

static void add_unit(OpfSheet *grid, const OpfBoot *boot, const OpfUnitRow *row)
{
  g_autofree char *title = opf_unit_title(row->unit);
  g_autofree char *cause = describe(boot, row->span, row->step);

  opf_grid_add_text(grid, title);
  add_time(grid, row->span ? (double)row->span->start - (double)boot->start : NAN);
  add_time(grid, row->span ? duration_of(row) : NAN);
  opf_grid_take_figure(grid, row->step ? opf_format_duration(delay_of(row)) : NULL, delay_of(row));
  add_time(grid, row->n_processes > 0 ? row->cpu_time : NAN);
  opf_grid_add_number(grid, row->n_processes);
  opf_grid_add_text(grid, row->span ? row->span->group : NULL);
  opf_grid_add_text(grid, cause);
}

OpfSheet *opf_unit_sheet_new(const OpfProfile *profile)
{
  g_autoptr(OpfUnitChart) chart = opf_unit_chart_new(profile);
  g_autoptr(GPtrArray) units = g_ptr_array_new();
  OpfSheet *grid = opf_grid_new();

  opf_grid_add_column(grid, "name", C_("of systemd", "Unit"), OPF_SHEET_TEXT);
  opf_grid_add_column(grid, "start", _("Start"), OPF_SHEET_FIGURE);
  opf_grid_add_column(grid, "duration", _("Length"), OPF_SHEET_FIGURE);
  opf_grid_add_column(grid, "delay", _("Delay"), OPF_SHEET_FIGURE);
  /* A threshold is a share of this. */
  g_array_index(grid->columns, OpfSheetColumn, grid->columns->len - 1).whole =
      opf_boot_length(chart->boot);
  opf_grid_add_column(grid, "cpu_time", _("CPU time"), OPF_SHEET_FIGURE);
  opf_grid_add_column(grid, "processes", NULL, OPF_SHEET_INTEGER);
  opf_grid_add_column(grid, "waited_for", NULL, OPF_SHEET_TEXT);
  opf_grid_add_column(grid, "cause", _("Cause"), OPF_SHEET_NOTE);
  for (guint i = 0; i < chart->all->len; i++)
    if (g_array_index(chart->all, OpfUnitRow, i).kind == OPF_UNIT_ROW_UNIT)
      g_ptr_array_add(units, &g_array_index(chart->all, OpfUnitRow, i));
  g_ptr_array_sort(units, compare_units);
  for (guint i = 0; i < units->len; i++)
    add_unit(grid, chart->boot, units->pdata[i]);
  return grid;
}
