#include "query/boot/unit-chart.h"

#include "base/units.h"

/* A step with this much of the boot shows its processes, those that live for this much of it. */
#define OPENED_SHARE 0.1
#define LEAST_LIFE_SHARE 0.2
#define MOST_PROCESSES 3

static const OpfProcess *process_at(const OpfUnitChart *chart, guint32 row)
{
  return &chart->boot->profile->processes[chart->processes->rows[row].process];
}

/* By the name of a unit: its rows in the process chart, as a GArray of guint32. */
static GHashTable *sort_into_units(const OpfUnitChart *chart, GPtrArray *names)
{
  GHashTable *members =
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);

  for (guint32 row = 0; row < chart->processes->n_rows; row++) {
    const OpfProcess *process = process_at(chart, row);
    GArray *rows = g_hash_table_lookup(members, process->unit);
    if (process->run != chart->boot->run)
      continue;
    if (!rows) {
      rows = g_array_new(FALSE, FALSE, sizeof row);
      g_hash_table_insert(members, (char *)process->unit, rows);
      g_ptr_array_add(names, (char *)process->unit);
    }
    g_array_append_val(rows, row);
  }
  return members;
}

/* `members` may be NULL, as in the next two. */
static void add_unit(GArray *rows, const OpfUnitChart *chart, OpfUnitRow row, const GArray *members)
{
  row.kind = OPF_UNIT_ROW_UNIT;
  row.n_processes = members ? members->len : 0;
  for (guint32 i = 0; i < row.n_processes; i++) {
    const OpfLane *running = chart->processes->rows[g_array_index(members, guint32, i)].running;
    row.cpu_time += running ? running->total : 0;
  }
  g_array_append_val(rows, row);
}

static void add_process(GArray *rows, const OpfUnitChart *chart, guint32 index, guint32 *depths)
{
  const char *unit = process_at(chart, index)->unit;
  guint32 parent = chart->processes->rows[index].parent;
  gboolean has_parent = parent != OPF_NONE && g_str_equal(process_at(chart, parent)->unit, unit);
  OpfUnitRow row = {OPF_UNIT_ROW_PROCESS, unit, .process_row = index};

  row.depth = depths[index] = (has_parent ? depths[parent] : 0) + 1;
  g_array_append_val(rows, row);
}

static void add_whole_unit(OpfUnitChart *chart, const char *name, const OpfSpan *span,
                           GHashTable *unlisted, guint32 *depths)
{
  const GArray *members = g_hash_table_lookup(unlisted, name);

  add_unit(chart->all, chart,
           (OpfUnitRow){.unit = name, .span = span, .step = opf_boot_find_step(chart->boot, span)},
           members);
  for (guint i = 0; members && i < members->len; i++)
    add_process(chart->all, chart, g_array_index(members, guint32, i), depths);
  g_hash_table_remove(unlisted, name);
}

static gboolean explains(const OpfUnitChart *chart, guint32 index, const OpfBootStep *step)
{
  const OpfChartRow *row = &chart->processes->rows[index];
  double life = (double)MIN(row->end, step->end) - (double)MAX(row->start, step->start);

  return life >= LEAST_LIFE_SHARE * opf_boot_step_length(step);
}

static void add_step(OpfUnitChart *chart, const OpfBootStep *step, GHashTable *by_unit,
                     guint32 *depths)
{
  gboolean is_unit = step->kind == OPF_STEP_UNIT;
  const GArray *members = is_unit ? g_hash_table_lookup(by_unit, step->span->name) : NULL;
  guint n_shown = 0;

  add_unit(
      chart->chain, chart,
      (OpfUnitRow){.unit = is_unit ? step->span->name : NULL, .span = step->span, .step = step},
      members);
  if (opf_boot_step_length(step) < OPENED_SHARE * opf_boot_length(chart->boot))
    return;
  for (guint i = 0; members && i < members->len; i++) {
    guint32 index = g_array_index(members, guint32, i);
    if (explains(chart, index, step) &&
        (n_shown++ < MOST_PROCESSES ||
         chart->processes->rows[index].process == step->activity.process))
      add_process(chart->chain, chart, index, depths);
  }
}

static GArray *new_rows(void)
{
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(OpfUnitRow));
  return g_array_append_vals(rows, &(OpfUnitRow){OPF_UNIT_ROW_STAGES}, 1);
}

OpfUnitChart *opf_unit_chart_new(const OpfProfile *profile)
{
  OpfBoot *boot = opf_boot_new(profile);
  if (!boot)
    return NULL;

  OpfUnitChart *chart = g_new(OpfUnitChart, 1);
  *chart =
      (OpfUnitChart){boot, opf_process_chart_new(NULL, profile, OPF_NONE), new_rows(), new_rows()};
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  g_autoptr(GHashTable) by_unit = sort_into_units(chart, names);
  g_autofree guint32 *depths = g_new0(guint32, chart->processes->n_rows);

  for (guint32 i = 0; i < boot->n_steps; i++)
    if (opf_boot_step_is_notable(boot, &boot->steps[i]))
      add_step(chart, &boot->steps[i], by_unit, depths);
  for (guint i = 0; i < boot->units->len; i++) {
    const OpfSpan *span = boot->units->pdata[i];
    /* What takes no time and has no process, such as most sockets, would only fill the chart. */
    if (g_hash_table_contains(by_unit, span->name) || span == boot->target ||
        span->end - span->start >= OPF_NS_PER_MS)
      add_whole_unit(chart, span->name, span, by_unit, depths);
  }
  for (guint i = 0; i < names->len; i++)
    if (g_hash_table_contains(by_unit, names->pdata[i]))
      add_whole_unit(chart, names->pdata[i], NULL, by_unit, depths);
  return chart;
}

void opf_unit_chart_free(OpfUnitChart *chart)
{
  g_array_unref(chart->all);
  g_array_unref(chart->chain);
  opf_process_chart_free(chart->processes);
  opf_boot_free(chart->boot);
  g_free(chart);
}
