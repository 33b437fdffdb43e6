#include "query/costs/group-shares.h"

#include <stdlib.h>

#include "base/limits.h"
#include "query/costs/live-tally.h"

static void clear_share(gpointer data)
{
  OpfGroupShare *share = data;

  g_free(share->name);
  g_array_unref(share->rows);
}

static void add_share(GArray *shares, const char *name, guint32 group)
{
  OpfGroupShare share = {g_strdup(name), group, g_array_new(FALSE, FALSE, sizeof(OpfCostRow))};
  g_array_append_val(shares, share);
}

static int compare_weights(const void *a, const void *b)
{
  double first = *(const double *)a, second = *(const double *)b;
  return (first < second) - (first > second);
}

/* The weight that a group needs to get a column of its own. */
static double least_column_weight(const OpfGroups *groups)
{
  g_autofree double *weights = g_new(double, groups->n_groups);

  for (guint32 i = 0; i < groups->n_groups; i++)
    weights[i] = groups->groups[i].cost.weight;
  qsort(weights, groups->n_groups, sizeof *weights, compare_weights);
  return weights[MIN(groups->n_groups, OPF_MAX_TABLE_COLUMNS) - 1];
}

/* Returns shares without rows. `places` gets the index of each group's share, by its id. */
static GArray *choose_shares(const OpfGroups *groups, OpfIdMap *places)
{
  GArray *shares = g_array_new(FALSE, FALSE, sizeof(OpfGroupShare));
  gboolean is_task =
      groups->separation == OPF_SEPARATE_PROCESS || groups->separation == OPF_SEPARATE_THREAD;
  double least = groups->n_groups > 0 ? least_column_weight(groups) : 0;
  guint n_ties = OPF_MAX_TABLE_COLUMNS;

  g_array_set_clear_func(shares, clear_share);
  for (guint32 i = 0; i < groups->n_groups; i++)
    n_ties -= groups->groups[i].cost.weight > least;
  for (guint32 i = 0; i < groups->n_groups; i++) {
    const OpfGroup *group = &groups->groups[i];
    gboolean is_tie = group->cost.weight == least && n_ties > 0;
    gboolean has_own = is_tie || group->cost.weight > least;

    n_ties -= is_tie;
    opf_id_map_set(places, group->id, has_own ? shares->len : OPF_MAX_TABLE_COLUMNS);
    if (has_own)
      add_share(shares, is_task ? group->label : group->name, group->id);
  }
  if (groups->n_groups > OPF_MAX_TABLE_COLUMNS)
    add_share(shares, "[others]", OPF_OTHER_GROUPS);
  return shares;
}

static void fill_share(GArray *shares, guint32 place, OpfTally *tally, const OpfCell *cells,
                       gsize n_cells)
{
  const GArray *rows = opf_tally_add_up(tally, cells, n_cells);
  g_array_append_vals(g_array_index(shares, OpfGroupShare, place).rows, rows->data, rows->len);
}

static GArray *tally_groups(const OpfGroups *groups, OpfTally *tally, GCancellable *cancellable,
                            GError **error)
{
  g_auto(OpfIdMap) places = {0};
  g_autoptr(GArray) shares = choose_shares(groups, &places);
  g_autoptr(GArray) rest = g_array_new(FALSE, FALSE, sizeof(OpfCell));

  for (guint32 i = 0; i < groups->n_groups; i++) {
    const OpfGroup *group = &groups->groups[i];
    guint32 place = opf_id_map_get(&places, group->id);

    if (g_cancellable_set_error_if_cancelled(cancellable, error))
      return NULL;
    if (place < OPF_MAX_TABLE_COLUMNS)
      fill_share(shares, place, tally, group->cells, group->n_cells);
    else
      g_array_append_vals(rest, group->cells, (guint)group->n_cells);
  }
  if (rest->len > 0)
    fill_share(shares, OPF_MAX_TABLE_COLUMNS, tally, (const OpfCell *)rest->data, rest->len);
  return g_steal_pointer(&shares);
}

static int compare_ids(gconstpointer a, gconstpointer b)
{
  /* OPF_NONE comes first. */
  guint32 first = ((const OpfGroup *)a)->id + 1, second = ((const OpfGroup *)b)->id + 1;
  return (first > second) - (first < second);
}

static OpfGroups *list_groups(const OpfFilter *filter, OpfSeparation separation, const GArray *rows)
{
  GArray *list = g_array_new(FALSE, FALSE, sizeof(OpfGroup));
  g_auto(OpfIdMap) indexes = {0};

  for (guint i = 0; i < rows->len; i++) {
    const OpfGroupRow *row = &g_array_index(rows, OpfGroupRow, i);

    if (opf_id_map_get(&indexes, row->group) == OPF_NONE) {
      opf_id_map_set(&indexes, row->group, list->len);
      g_array_append_vals(list, &(OpfGroup){row->group}, 1);
    }
    opf_cost_add(&g_array_index(list, OpfGroup, opf_id_map_get(&indexes, row->group)).cost,
                 row->row.self);
  }
  g_array_sort(list, compare_ids);
  return opf_groups_adopt(filter, separation, list);
}

static GArray *deal_rows(const OpfFilter *filter, OpfSeparation separation, const GArray *rows)
{
  g_autoptr(OpfGroups) groups = list_groups(filter, separation, rows);
  g_auto(OpfIdMap) places = {0};
  GArray *shares = choose_shares(groups, &places);
  g_auto(OpfRowSums) rest = opf_row_sums_new();

  for (guint i = 0; i < rows->len; i++) {
    const OpfGroupRow *row = &g_array_index(rows, OpfGroupRow, i);
    guint32 place = opf_id_map_get(&places, row->group);

    if (place < OPF_MAX_TABLE_COLUMNS)
      g_array_append_vals(g_array_index(shares, OpfGroupShare, place).rows, &row->row, 1);
    else
      opf_row_sums_add(&rest, (OpfGroupRow){OPF_OTHER_GROUPS, row->row, row->sampled_id});
  }
  for (guint i = 0; i < rest.rows->len; i++)
    g_array_append_vals(g_array_index(shares, OpfGroupShare, OPF_MAX_TABLE_COLUMNS).rows,
                        &g_array_index(rest.rows, OpfGroupRow, i).row, 1);
  return shares;
}

GArray *opf_group_shares(const OpfFilter *filter, OpfCostKey key, OpfTally *tally,
                         OpfSeparation separation, GCancellable *cancellable, GError **error)
{
  if (filter->memo) {
    g_autoptr(GArray) rows = opf_live_tally(filter, key, separation, cancellable, error);
    return rows ? deal_rows(filter, separation, rows) : NULL;
  }

  g_autoptr(OpfGroups) groups = opf_groups_new(filter, separation, cancellable, error);
  return groups ? tally_groups(groups, tally, cancellable, error) : NULL;
}
