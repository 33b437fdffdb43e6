#include "query/costs/costs.h"

#include <stdlib.h>

#include "base/limits.h"
#include "events/simulated.h"
#include "query/costs/group-shares.h"
#include "query/costs/live-tally.h"
#include "query/costs/tally.h"
#include "query/live/live-filter.h"
#include "query/memory/heap-findings.h"
#include "query/names.h"

/* Until the rows are sorted, the columns' entries hold ids where they will hold rows. */
typedef struct {
  OpfCosts *costs;
  OpfTally *tally; /* NULL for OPF_BY_GROUP, and if the filter is live */
  GArray *rows, *columns;
  OpfIdMap row_of_id;
  OpfIdMap sampled_ids; /* of a live filter's rows, where they differ */
  GCancellable *cancellable;
} Maker;

static OpfCostRow *row_for(Maker *maker, guint32 id)
{
  guint32 index = opf_id_map_get(&maker->row_of_id, id);

  if (index == OPF_NONE) {
    OpfCostRow row = {.id = id};
    index = maker->rows->len;
    g_array_append_val(maker->rows, row);
    opf_id_map_set(&maker->row_of_id, id, index);
  }
  return &g_array_index(maker->rows, OpfCostRow, index);
}

static GArray *add_up_live(Maker *maker, const OpfFilter *filter, GError **error)
{
  g_autoptr(GArray) found =
      opf_live_tally(filter, maker->costs->key, maker->costs->grouping, maker->cancellable, error);
  GArray *rows = found ? g_array_sized_new(FALSE, FALSE, sizeof(OpfCostRow), found->len) : NULL;

  for (guint i = 0; found && i < found->len; i++) {
    const OpfGroupRow *item = &g_array_index(found, OpfGroupRow, i);

    g_array_append_val(rows, item->row);
    if (filter == maker->costs->filter && item->sampled_id != item->row.id)
      opf_id_map_set(&maker->sampled_ids, item->row.id, item->sampled_id);
  }
  return rows;
}

/* Returns a new reference to the rows of a whole filter. */
static GArray *add_up(Maker *maker, const OpfFilter *filter, GError **error)
{
  if (g_cancellable_set_error_if_cancelled(maker->cancellable, error))
    return NULL;
  if (filter->memo)
    return add_up_live(maker, filter, error);
  if (maker->tally)
    return g_array_ref((GArray *)opf_tally_add_up(maker->tally, filter->cells, filter->n_cells));

  g_autoptr(OpfGroups) groups =
      opf_groups_new(filter, maker->costs->grouping, maker->cancellable, error);
  if (!groups)
    return NULL;
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(OpfCostRow));
  for (guint32 i = 0; i < groups->n_groups; i++) {
    OpfCostRow row = {groups->groups[i].id, groups->groups[i].cost, groups->groups[i].cost};
    g_array_append_val(rows, row);
  }
  return rows;
}

static void add_column(Maker *maker, const char *name, guint32 group, const char *unit,
                       const GArray *rows)
{
  OpfCostColumn column = {g_strdup(name), group, unit, 0,
                          g_array_sized_new(FALSE, FALSE, sizeof(OpfCostEntry), rows->len)};

  for (guint i = 0; i < rows->len; i++) {
    const OpfCostRow *row = &g_array_index(rows, OpfCostRow, i);
    OpfCostEntry entry = {row_for(maker, row->id)->id, row->self.weight, row->total.weight};
    g_array_append_val(column.entries, entry);
    column.weight += row->self.weight;
  }
  g_array_append_val(maker->columns, column);
}

/* Takes `filter`, which is NULL if making it failed. */
static gboolean add_filter_column(Maker *maker, const char *name, guint32 group, OpfFilter *filter,
                                  GError **error)
{
  g_autoptr(OpfFilter) owned = filter;
  g_autoptr(GArray) rows = owned ? add_up(maker, owned, error) : NULL;

  if (rows && rows->len > 0)
    add_column(maker, name, group, filter->unit, rows);
  return rows != NULL;
}

/* Beside time, the heap gets one column and not five. */
static gboolean is_worth_a_column(const OpfFilter *filter, const char *name)
{
  OpfEventId event = opf_find_event(filter->profile, name);

  return event == OPF_NONE || !(filter->profile->events[event].flags & OPF_EVENT_OF_HEAP) ||
         opf_filter_is_of_heap(filter) || g_str_equal(name, OPF_EVENT_ALLOCATED);
}

static gboolean add_event_columns(Maker *maker, gboolean with_off_cpu, GError **error)
{
  const OpfFilter *filter = maker->costs->filter;
  g_autofree const char **events = opf_event_names(filter->profile);

  for (gsize i = 0; events[i] && maker->columns->len < OPF_MAX_TABLE_COLUMNS; i++)
    if (!g_str_equal(events[i], filter->event) && !g_str_equal(events[i], OPF_EVENT_WALL_CLOCK) &&
        (with_off_cpu || !g_str_equal(events[i], OPF_EVENT_OFF_CPU)) &&
        is_worth_a_column(filter, events[i]) &&
        !add_filter_column(maker, events[i], OPF_NONE,
                           opf_filter_new_for_event(filter, events[i], maker->cancellable, error),
                           error))
      return FALSE;
  return TRUE;
}

static gboolean add_state_columns(Maker *maker, GError **error)
{
  const OpfFilter *filter = maker->costs->filter;
  g_autoptr(OpfQuery) query = opf_query_copy(filter->query);

  maker->costs->separation = OPF_SEPARATE_STATE;
  for (guint32 state = 0; state < OPF_N_THREAD_STATES; state++) {
    opf_query_set_ids(query, OPF_SET_STATES, &state, 1);
    if (filter->state_passes[state] &&
        !add_filter_column(maker, opf_thread_state_names[state], state,
                           opf_filter_new_like(filter, query, maker->cancellable, error), error))
      return FALSE;
  }
  return TRUE;
}

static int compare_descending(double first, double second)
{
  return (first < second) - (first > second);
}

static gboolean add_group_columns(Maker *maker, OpfSeparation separation, GError **error)
{
  const OpfFilter *filter = maker->costs->filter;
  g_autoptr(GArray) shares = opf_group_shares(filter, maker->costs->key, maker->tally, separation,
                                              maker->cancellable, error);

  for (guint i = 0; shares && i < shares->len; i++) {
    const OpfGroupShare *share = &g_array_index(shares, OpfGroupShare, i);
    maker->costs->separation = separation;
    add_column(maker, share->name, share->group, filter->unit, share->rows);
  }
  return shares != NULL;
}

static gboolean add_columns(Maker *maker, OpfCostColumns wanted, GError **error)
{
  const OpfFilter *filter = maker->costs->filter;

  if ((wanted & OPF_COLUMNS_GROUPS) && maker->costs->key != OPF_BY_GROUP &&
      filter->query->separation != OPF_SEPARATE_NONE)
    return add_group_columns(maker, filter->query->separation, error);
  if ((wanted & OPF_COLUMNS_GROUPS) && filter->has_waits &&
      maker->costs->grouping != OPF_SEPARATE_STATE)
    return add_state_columns(maker, error);
  /* A miss rate takes a second event. */
  return !((wanted & OPF_COLUMNS_EVENTS) || (wanted && opf_simulated_event(filter->event))) ||
         add_event_columns(maker, wanted & OPF_COLUMNS_OFF_CPU, error);
}

/* Counts belong to the whole run, so a filtered table lists only the functions that it has. */
static void add_calls(Maker *maker)
{
  const OpfProfile *profile = maker->costs->filter->profile;
  gboolean is_filtered = opf_query_n_parts(maker->costs->filter->query) > 0;

  for (const OpfArc *arc = profile->arcs; arc && arc < profile->arcs + profile->n_arcs; arc++) {
    if (arc->event != OPF_NONE)
      continue;
    OpfFunctionId callee = opf_frame_function(profile, arc->callee);
    maker->costs->has_calls = TRUE;
    if (callee != opf_frame_function(profile, arc->caller) &&
        (!is_filtered || opf_id_map_get(&maker->row_of_id, callee) != OPF_NONE))
      row_for(maker, callee)->calls += arc->weight;
  }
}

/* The ids of functions and lines depend on when the naming threads finished, so they cannot settle
 * a tie. */
static int compare_names(const OpfCosts *costs, guint32 first, guint32 second)
{
  const OpfProfile *profile = costs->filter->profile;

  if (first == OPF_NONE || second == OPF_NONE)
    return 0;
  if (costs->key == OPF_BY_LINE)
    return opf_compare_locations(profile, first, second);
  return costs->key == OPF_BY_FUNCTION ? opf_compare_functions(profile, first, second) : 0;
}

static int compare_rows(const void *a, const void *b, gpointer costs)
{
  const OpfCostRow *first = a, *second = b;
  int order = compare_descending(first->self.weight, second->self.weight);

  if (order == 0)
    order = compare_descending(first->total.weight, second->total.weight);
  if (order == 0)
    order = compare_descending(first->calls, second->calls);
  if (order == 0)
    order = compare_names(costs, first->id, second->id);
  return order != 0 ? order : compare_descending(second->id, first->id);
}

static int compare_entries(const void *a, const void *b)
{
  return compare_descending(((const OpfCostEntry *)b)->row, ((const OpfCostEntry *)a)->row);
}

static void sort_rows(Maker *maker)
{
  g_array_sort_with_data(maker->rows, compare_rows, maker->costs);
  for (guint i = 0; i < maker->rows->len; i++)
    opf_id_map_set(&maker->row_of_id, g_array_index(maker->rows, OpfCostRow, i).id, i);
  for (guint c = 0; c < maker->columns->len; c++) {
    GArray *entries = g_array_index(maker->columns, OpfCostColumn, c).entries;
    for (guint i = 0; i < entries->len; i++) {
      OpfCostEntry *entry = &g_array_index(entries, OpfCostEntry, i);
      entry->row = opf_id_map_get(&maker->row_of_id, entry->row);
    }
    g_array_sort(entries, compare_entries);
  }
}

/* The row of a line leads to a function, which should be one that has the samples. */
static void name_rows_by_samples(Maker *maker)
{
  for (guint i = 0; i < maker->rows->len; i++) {
    OpfCostRow *row = &g_array_index(maker->rows, OpfCostRow, i);
    guint32 sampled_id = opf_id_map_get(&maker->sampled_ids, row->id);

    row->id = sampled_id != OPF_NONE ? sampled_id : row->id;
  }
}

static gboolean fill(Maker *maker, OpfCostColumns columns, GError **error)
{
  g_autoptr(GArray) rows = add_up(maker, maker->costs->filter, error);

  if (!rows)
    return FALSE;
  for (guint i = 0; i < rows->len; i++)
    *row_for(maker, g_array_index(rows, OpfCostRow, i).id) = g_array_index(rows, OpfCostRow, i);
  if (!add_columns(maker, columns, error))
    return FALSE;
  if (maker->costs->key == OPF_BY_FUNCTION)
    add_calls(maker);
  sort_rows(maker);
  name_rows_by_samples(maker);
  return TRUE;
}

static OpfCosts *make(const OpfFilter *filter, OpfCostKey key, OpfSeparation grouping,
                      OpfCostColumns columns, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfCosts) costs = g_new(OpfCosts, 1);
  g_autoptr(OpfTally) tally =
      key == OPF_BY_GROUP || filter->memo ? NULL : opf_tally_new(filter->stacks, key);
  Maker maker = {costs, tally, g_array_new(FALSE, FALSE, sizeof(OpfCostRow)),
                 g_array_new(FALSE, FALSE, sizeof(OpfCostColumn)), .cancellable = cancellable};

  *costs = (OpfCosts){opf_filter_ref(filter), key, grouping};
  gboolean is_whole = fill(&maker, columns, error);
  costs->n_rows = maker.rows->len;
  costs->rows = (OpfCostRow *)g_array_free(maker.rows, FALSE);
  costs->n_columns = maker.columns->len;
  costs->columns = (OpfCostColumn *)g_array_free(maker.columns, FALSE);
  opf_id_map_clear(&maker.row_of_id);
  opf_id_map_clear(&maker.sampled_ids);
  return is_whole ? g_steal_pointer(&costs) : NULL;
}

OpfCosts *opf_costs_new(const OpfFilter *filter, OpfCostKey key, OpfCostColumns columns,
                        GCancellable *cancellable, GError **error)
{
  return make(filter, key, OPF_SEPARATE_NONE, columns, cancellable, error);
}

OpfCosts *opf_costs_new_by_group(const OpfFilter *filter, OpfSeparation grouping,
                                 OpfCostColumns columns, GCancellable *cancellable, GError **error)
{
  return make(filter, OPF_BY_GROUP, grouping, columns, cancellable, error);
}

void opf_costs_free(OpfCosts *costs)
{
  for (guint32 i = 0; i < costs->n_columns; i++) {
    g_free(costs->columns[i].name);
    g_array_unref(costs->columns[i].entries);
  }
  g_free(costs->columns);
  g_free(costs->rows);
  opf_filter_unref(costs->filter);
  g_free(costs);
}

OpfFunctionId opf_costs_function(const OpfCosts *costs, guint32 row)
{
  guint32 id = costs->rows[row].id;

  if (costs->key == OPF_BY_LINE && id != OPF_NONE)
    return costs->filter->profile->locations[id].function;
  return costs->key == OPF_BY_FUNCTION ? id : OPF_NONE;
}

OpfModuleId opf_costs_module(const OpfCosts *costs, guint32 row)
{
  OpfFunctionId function = opf_costs_function(costs, row);

  if (function != OPF_NONE)
    return costs->filter->profile->functions[function].module;
  return costs->key == OPF_BY_MODULE ? costs->rows[row].id : OPF_NONE;
}

char *opf_costs_name(const OpfCosts *costs, guint32 row)
{
  const OpfProfile *profile = costs->filter->profile;
  guint32 id = costs->rows[row].id;

  if (costs->key == OPF_BY_GROUP)
    return opf_group_name(profile, costs->grouping, id);
  if (id == OPF_NONE)
    return g_strdup(OPF_NO_FRAME_NAME);
  if (costs->key == OPF_BY_MODULE)
    return g_strdup(opf_module_name(profile, id));
  char *line = costs->key == OPF_BY_LINE ? opf_location_label(profile, id) : NULL;
  return line ? line : g_strdup(profile->functions[opf_costs_function(costs, row)].name);
}

OpfCostEntry opf_cost_column_get(const OpfCostColumn *column, guint32 row)
{
  OpfCostEntry none = {.row = row};
  const OpfCostEntry *entry =
      bsearch(&none, column->entries->data, column->entries->len, sizeof none, compare_entries);
  return entry ? *entry : none;
}
