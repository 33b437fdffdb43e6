#include "query/costs/running-costs.h"

#include "model/changes.h"
#include "model/folding.h"
#include "model/some-stacks.h"
#include "query/costs/tally.h"
#include "query/names.h"

typedef struct {
  GArray *rows; /* of OpfCostRow */
  OpfIdMap row_of_id;
} Sums;

struct OpfRunningCosts {
  OpfFilter *filter; /* of the previous update, or NULL */
  OpfCostKey key;
  Sums sources[2]; /* not yet scaled, as the time of a cycle is known better with every sample */
};

/* The samples that one source has gained. In place of a stack, the cell of a group has a process.
 */
typedef struct {
  const OpfFilter *filter;
  OpfSource source;
  gboolean by_process;
  GArray *cells;
  OpfIdMap cell_of_stack;
} Gain;

static void sums_clear(Sums *sums)
{
  g_clear_pointer(&sums->rows, g_array_unref);
  opf_id_map_clear(&sums->row_of_id);
}

static void add_row(Sums *sums, OpfCostRow row, double scale)
{
  guint32 index = opf_id_map_get(&sums->row_of_id, row.id);

  if (!sums->rows)
    sums->rows = g_array_new(FALSE, FALSE, sizeof(OpfCostRow));
  if (index == OPF_NONE) {
    index = sums->rows->len;
    g_array_append_vals(sums->rows, &(OpfCostRow){row.id}, 1);
    opf_id_map_set(&sums->row_of_id, row.id, index);
  }
  OpfCostRow *sum = &g_array_index(sums->rows, OpfCostRow, index);
  opf_cost_add(&sum->self, (OpfCost){row.self.weight * scale, row.self.samples});
  opf_cost_add(&sum->total, (OpfCost){row.total.weight * scale, row.total.samples});
}

static void gain_sample(gsize i, gpointer data)
{
  Gain *gain = data;
  const OpfSource *source = &gain->source;

  if (i < source->first || i >= source->end || !opf_filter_selects(gain->filter, source, i))
    return;

  OpfSample sample = opf_samples_get(source->samples, i);
  guint32 id = !gain->by_process           ? sample.stack
               : sample.thread == OPF_NONE ? OPF_NONE
                                           : gain->filter->profile->threads[sample.thread].process;
  guint32 index = opf_id_map_get(&gain->cell_of_stack, id);
  if (index == OPF_NONE) {
    index = gain->cells->len;
    g_array_append_vals(gain->cells, &(OpfCell){id}, 1);
    opf_id_map_set(&gain->cell_of_stack, id, index);
  }
  opf_cost_add(&g_array_index(gain->cells, OpfCell, index).cost,
               (OpfCost){opf_filter_weight(gain->filter, source, i), sample.count});
}

static gboolean add_stacks(OpfRunningCosts *running, Sums *sums, const Gain *gain, GError **error)
{
  g_autoptr(OpfFilter) added =
      opf_filter_new_of_cells(gain->filter->profile, gain->filter->query, gain->cells, error);
  if (!added)
    return FALSE;

  const OpfProfile *profile = added->profile;
  g_autoptr(OpfTally) tally = opf_tally_new(added->stacks, running->key);
  const GArray *rows = opf_tally_add_up(tally, added->cells, added->n_cells);
  /* A tally names a line by whichever of its locations it met first. */
  g_autofree OpfLocationId *lines = running->key == OPF_BY_LINE ? opf_line_keys(profile) : NULL;
  for (guint i = 0; i < rows->len; i++) {
    OpfCostRow row = g_array_index(rows, OpfCostRow, i);
    if (lines && row.id != OPF_NONE)
      row.id = lines[row.id];
    add_row(sums, row, 1);
  }
  return TRUE;
}

static gboolean add_gain(OpfRunningCosts *running, const OpfFilter *filter, guint source,
                         GError **error)
{
  g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(OpfCell));
  Gain gain = {filter, filter->sources[source], running->key == OPF_BY_GROUP, cells};

  gain.source.scale = 1;
  opf_visit_added_samples(running->filter ? running->filter->sources[source].samples : NULL,
                          gain.source.samples, gain_sample, &gain);
  opf_id_map_clear(&gain.cell_of_stack);
  if (!gain.by_process)
    return cells->len == 0 || add_stacks(running, &running->sources[source], &gain, error);
  for (guint i = 0; i < cells->len; i++) {
    const OpfCell *cell = &g_array_index(cells, OpfCell, i);
    add_row(&running->sources[source], (OpfCostRow){cell->stack, cell->cost, cell->cost}, 1);
  }
  return TRUE;
}

static gboolean has_replaced_row(const OpfProfile *earlier, const OpfProfile *profile,
                                 OpfTable table)
{
  return opf_profile_next_change(earlier, profile, table, 0) <
         opf_profile_table_length(earlier, table);
}

/* Which frames an interpreter hides depends on the flags of modules, too. */
static gboolean shows_same_frames(const OpfProfile *earlier, const OpfProfile *profile)
{
  return !has_replaced_row(earlier, profile, OPF_TABLE_FRAMES) &&
         !(opf_profile_has_scripts(earlier) &&
           has_replaced_row(earlier, profile, OPF_TABLE_MODULES));
}

static gboolean can_go_on(const OpfRunningCosts *running, const OpfFilter *filter, OpfCostKey key)
{
  const OpfFilter *earlier = running->filter;

  if (!earlier || key != running->key || !opf_query_equal(earlier->query, filter->query) ||
      earlier->from != filter->from || earlier->to != filter->to ||
      earlier->n_sources != filter->n_sources)
    return FALSE;
  for (guint i = 0; i < filter->n_sources; i++)
    if (earlier->sources[i].event != filter->sources[i].event)
      return FALSE;
  return key == OPF_BY_GROUP || shows_same_frames(earlier->profile, filter->profile);
}

static void forget(OpfRunningCosts *running)
{
  g_clear_pointer(&running->filter, opf_filter_unref);
  for (gsize i = 0; i < G_N_ELEMENTS(running->sources); i++)
    sums_clear(&running->sources[i]);
}

/* Also sets the filter's cost. */
static OpfCosts *make_table(const OpfRunningCosts *running, OpfFilter *filter)
{
  Sums table = {g_array_new(FALSE, FALSE, sizeof(OpfCostRow))};

  for (guint source = 0; source < filter->n_sources; source++) {
    const GArray *rows = running->sources[source].rows;
    for (guint i = 0; rows && i < rows->len; i++)
      add_row(&table, g_array_index(rows, OpfCostRow, i), filter->sources[source].scale);
  }
  for (guint i = 0; i < table.rows->len; i++)
    opf_cost_add(&filter->cost, g_array_index(table.rows, OpfCostRow, i).self);
  opf_id_map_clear(&table.row_of_id);
  return opf_costs_adopt(filter, running->key,
                         running->key == OPF_BY_GROUP ? OPF_SEPARATE_PROCESS : OPF_SEPARATE_NONE,
                         table.rows);
}

OpfCosts *opf_running_costs_update(OpfRunningCosts *running, const OpfProfile *profile,
                                   const OpfQuery *query, OpfCostKey key, GError **error)
{
  g_autoptr(OpfFilter) filter = opf_filter_new_unweighed(profile, query, NULL, error);

  if (!filter)
    return NULL;
  if (!can_go_on(running, filter, key))
    forget(running);
  running->key = key;
  for (guint source = 0; source < filter->n_sources; source++) {
    if (!add_gain(running, filter, source, error)) {
      forget(running);
      return NULL;
    }
  }
  g_clear_pointer(&running->filter, opf_filter_unref);
  running->filter = opf_filter_ref(filter);
  return make_table(running, filter);
}

OpfRunningCosts *opf_running_costs_new(void)
{
  return g_new0(OpfRunningCosts, 1);
}

void opf_running_costs_free(OpfRunningCosts *running)
{
  forget(running);
  g_free(running);
}
