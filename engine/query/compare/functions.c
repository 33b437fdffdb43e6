#include "query/compare/functions.h"

#include <math.h>

#include "query/compare/change-test.h"
#include "query/costs/tally.h"

/* Time without a stack includes the kernel's switching between programs, which takes up to this
 * share of a run on a busy machine. */
#define OVERHEAD 0.05

typedef struct {
  OpfFunctionChange row;
  OpfRunSums self[OPF_N_SIDES], total[OPF_N_SIDES];
} Entry;

typedef struct {
  const OpfSides *sides;
  GArray *entries;
  OpfIdMap entry_of_id;
  OpfRunSums whole[OPF_N_SIDES];
  OpfChangeTest test;
} Table;

static void table_clear(Table *table)
{
  g_clear_pointer(&table->entries, g_array_unref);
  opf_id_map_clear(&table->entry_of_id);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)

static Entry *entry_for(Table *table, guint32 id)
{
  guint32 index = opf_id_map_get(&table->entry_of_id, id);

  if (index == OPF_NONE) {
    index = table->entries->len;
    g_array_append_vals(table->entries, &(Entry){.row.id = id}, 1);
    opf_id_map_set(&table->entry_of_id, id, index);
  }
  return &g_array_index(table->entries, Entry, index);
}

static void add_run(Table *table, guint side, OpfTally *tally, const OpfCell *cells, gsize n_cells)
{
  const GArray *costs = opf_tally_add_up(tally, cells, n_cells);
  guint n_runs = table->test.scales[side].n_runs;
  double whole = 0;

  for (gsize i = 0; i < n_cells; i++)
    whole += cells[i].cost.weight;
  opf_run_sums_add(&table->whole[side], whole, whole, n_runs);
  for (guint i = 0; i < costs->len; i++) {
    const OpfCostRow *cost = &g_array_index(costs, OpfCostRow, i);
    Entry *entry = entry_for(table, opf_sides_id(table->sides, side, cost->id));
    OpfCost total = table->sides->unshared & OPF_UNSHARED_CALLERS ? cost->self : cost->total;

    opf_change_add(&entry->row.self, side, cost->self);
    opf_change_add(&entry->row.total, side, total);
    opf_run_sums_add(&entry->self[side], cost->self.weight, whole, n_runs);
    opf_run_sums_add(&entry->total[side], total.weight, whole, n_runs);
  }
}

static void add_repeats(Table *table, guint side, OpfTally *tally, const OpfGroups *runs)
{
  const OpfRepeats *repeats = table->sides->repeats[side];
  g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

  for (guint i = 0; i < repeats->length; i++)
    g_ptr_array_add(cells, g_array_new(FALSE, FALSE, sizeof(OpfCell)));
  for (guint32 i = 0; i < runs->n_groups; i++) {
    const OpfGroup *run = &runs->groups[i];
    g_array_append_vals(cells->pdata[repeats->of_run[run->id]], run->cells, (guint)run->n_cells);
  }
  for (guint i = 0; i < cells->len; i++) {
    const GArray *repeat = cells->pdata[i];
    add_run(table, side, tally, (const OpfCell *)repeat->data, repeat->len);
  }
}

static gboolean add_side(Table *table, guint side, GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = table->sides->filters[side];
  g_autoptr(OpfTally) tally = opf_tally_new(filter->stacks, OPF_BY_FUNCTION);
  g_autoptr(OpfGroups) runs = NULL;
  OpfSideScale *scale = &table->test.scales[side];

  if (scale->n_runs > 1 && !(runs = opf_groups_new(filter, OPF_SEPARATE_RUN, cancellable, error)))
    return FALSE;
  scale->knows_runs = runs && (runs->n_groups == 0 || runs->groups[0].id != OPF_NONE);
  if (scale->knows_runs)
    add_repeats(table, side, tally, runs);
  else
    add_run(table, side, tally, filter->cells, filter->n_cells);
  return !g_cancellable_set_error_if_cancelled(cancellable, error);
}

typedef struct {
  double ratio, weight;
} Vote;

static int compare_votes(gconstpointer a, gconstpointer b)
{
  double first = ((const Vote *)a)->ratio, second = ((const Vote *)b)->ratio;
  return (first > second) - (first < second);
}

/* A weighted median. One more vote, for no change at all, settles a tie between two functions. */
static double find_usual_ratio(const GArray *entries)
{
  g_autoptr(GArray) votes = g_array_new(FALSE, FALSE, sizeof(Vote));
  double sum = 0, heaviest = 0;

  for (guint i = 0; i < entries->len; i++) {
    OpfChange self = g_array_index(entries, Entry, i).row.self;
    if (self.before.weight <= 0 || self.after.weight <= 0)
      continue;
    Vote vote = {log(self.after.weight / self.before.weight),
                 sqrt(fmin(self.before.samples, self.after.samples))};
    g_array_append_val(votes, vote);
    sum += vote.weight;
    heaviest = fmax(heaviest, vote.weight);
  }
  g_array_append_vals(votes, &(Vote){0, heaviest / 2}, 1);
  g_array_sort(votes, compare_votes);

  const Vote *vote = (const Vote *)votes->data;
  for (double left = (sum + heaviest / 2) / 2; left > vote->weight; vote++)
    left -= vote->weight;
  return vote->ratio;
}

static double mean_depth(const GArray *entries, OpfChange whole)
{
  double sum = 0;

  for (guint i = 0; i < entries->len; i++) {
    OpfChange total = g_array_index(entries, Entry, i).row.total;
    sum += total.before.weight + total.after.weight;
  }
  return fmax(sum / (whole.before.weight + whole.after.weight), 1);
}

static gboolean is_slight_overhead(const OpfSides *sides, const OpfFunctionChange *row)
{
  const OpfFilter *before = sides->filters[OPF_BEFORE], *after = sides->filters[OPF_AFTER];
  guint32 id = row->id;

  if (id == OPF_NONE || fabs(opf_change_amount(row->self)) >=
                            OVERHEAD * fmax(before->cost.weight, after->cost.weight))
    return FALSE;
  const OpfProfile *profile = opf_locate_function(before->profile, after->profile, &id);
  return (profile->functions[id].flags & OPF_FUNCTION_UNSAMPLED) != 0;
}

static void judge(const Table *table, Entry *entry, double depth)
{
  OpfFunctionChange *row = &entry->row;
  double part = opf_change_amount(row->self) / opf_change_amount(row->total);

  if (is_slight_overhead(table->sides, row))
    return;
  row->self.is_real = opf_change_is_real(&table->test, row->self, entry->self, 1);
  /* Self costs get the finer test, which settles a total that is mostly its self cost. */
  row->total.is_real = (row->self.is_real && part >= 0.5 && part <= 2) ||
                       opf_change_is_real(&table->test, row->total, entry->total, depth);
}

static int compare_sizes(OpfChange a, OpfChange b)
{
  double first = fabs(opf_change_amount(a)), second = fabs(opf_change_amount(b));
  return (first < second) - (first > second);
}

static int compare_rows(const void *a, const void *b)
{
  const OpfFunctionChange *first = a, *second = b;
  int order = compare_sizes(first->self, second->self);
  return order != 0 ? order : compare_sizes(first->total, second->total);
}

GArray *opf_compare_function_costs(const OpfSides *sides, OpfChange *whole,
                                   GCancellable *cancellable, GError **error)
{
  g_auto(Table) table = {sides, .test = opf_change_test_new(sides)};

  table.entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  if (!add_side(&table, OPF_AFTER, cancellable, error) ||
      !add_side(&table, OPF_BEFORE, cancellable, error))
    return NULL;
  table.test.usual_ratio = find_usual_ratio(table.entries);
  *whole = (OpfChange){sides->filters[OPF_BEFORE]->cost, sides->filters[OPF_AFTER]->cost};
  whole->is_real = opf_whole_change_is_real(&table.test, *whole, table.whole);

  double depth = mean_depth(table.entries, *whole);
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(OpfFunctionChange));
  for (guint i = 0; i < table.entries->len; i++) {
    Entry *entry = &g_array_index(table.entries, Entry, i);
    judge(&table, entry, depth);
    if (entry->row.total.before.samples + entry->row.total.after.samples > 0 ||
        entry->row.total.before.weight + entry->row.total.after.weight > 0)
      g_array_append_val(rows, entry->row);
  }
  g_array_sort(rows, compare_rows);
  return rows;
}
