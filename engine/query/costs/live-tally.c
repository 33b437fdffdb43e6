#include "query/costs/live-tally.h"

#include "query/costs/tally.h"
#include "query/live/group-cells.h"
#include "query/names.h"

typedef struct {
  OpfCostKey key;
  OpfLocationId *lines; /* only for OPF_BY_LINE */
  GArray *rows;
} Request;

OpfRowSums opf_row_sums_new(void)
{
  return (OpfRowSums){g_array_new(FALSE, FALSE, sizeof(OpfGroupRow))};
}

void opf_row_sums_clear(OpfRowSums *sums)
{
  g_array_unref(sums->rows);
  opf_id_map_clear(&sums->indexes);
}

static gpointer sums_new(void)
{
  OpfRowSums sums = opf_row_sums_new();
  return g_memdup2(&sums, sizeof sums);
}

static void sums_free(gpointer sums)
{
  opf_row_sums_clear(sums);
  g_free(sums);
}

void opf_row_sums_add(OpfRowSums *sums, OpfGroupRow added)
{
  guint64 key = opf_id_pair(added.group, added.row.id);
  guint32 index = opf_id_map_get(&sums->indexes, key);

  if (index == OPF_NONE) {
    opf_id_map_set(&sums->indexes, key, sums->rows->len);
    g_array_append_val(sums->rows, added);
    return;
  }
  OpfCostRow *sum = &g_array_index(sums->rows, OpfGroupRow, index).row;
  opf_cost_add(&sum->self, added.row.self);
  opf_cost_add(&sum->total, added.row.total);
}

static gboolean add_stacks(OpfRowSums *sums, const OpfBatch *batch, const OpfGroupCell *cells,
                           guint length, GError **error)
{
  const Request *request = batch->data;
  g_autoptr(OpfFilter) filter =
      opf_filter_new_of_group_cells(batch->profile, batch->filter->query, cells, length, error);
  if (!filter)
    return FALSE;

  g_autoptr(OpfTally) tally = opf_tally_new(filter->stacks, request->key);
  for (guint first = 0, end = 0; first < length; first = end) {
    while (end < length && cells[end].group == cells[first].group)
      end++;

    const GArray *rows = opf_tally_add_up(tally, filter->cells + first, end - first);
    for (guint i = 0; i < rows->len; i++) {
      OpfCostRow row = g_array_index(rows, OpfCostRow, i);
      guint32 sampled_id = row.id;
      /* A tally names a line by whichever of its locations it met first. */
      if (request->lines && row.id != OPF_NONE)
        row.id = request->lines[row.id];
      opf_row_sums_add(sums, (OpfGroupRow){cells[first].group, row, sampled_id});
    }
  }
  return TRUE;
}

static gboolean add_batch(gpointer sums, const OpfBatch *batch, GError **error)
{
  g_autoptr(GArray) all = opf_batch_group_cells(batch, error);
  if (!all)
    return FALSE;

  const OpfGroupCell *cells = (const OpfGroupCell *)all->data;
  if (((const Request *)batch->data)->key != OPF_BY_GROUP)
    return add_stacks(sums, batch, cells, all->len, error);
  for (guint i = 0; i < all->len; i++) {
    OpfCostRow row = {cells[i].group, cells[i].cell.cost, cells[i].cell.cost};
    opf_row_sums_add(sums, (OpfGroupRow){cells[i].group, row, row.id});
  }
  return TRUE;
}

static gboolean add_recent(gpointer data, const OpfBatch *recent, GError **error)
{
  const OpfRowSums *settled = data;
  OpfRowSums sums = {g_array_copy(settled->rows), opf_id_map_copy(&settled->indexes)};
  gboolean is_done = add_batch(&sums, recent, error);

  ((Request *)recent->data)->rows = sums.rows;
  opf_id_map_clear(&sums.indexes);
  return is_done;
}

GArray *opf_live_tally(const OpfFilter *filter, OpfCostKey key, OpfSeparation separation,
                       GCancellable *cancellable, GError **error)
{
  /* One table may need the first two, while the findings ask for the third. */
  static const OpfRunningQuery whole = {"costs", sums_new, sums_free, add_batch, add_recent};
  static const OpfRunningQuery split = {"group costs", sums_new, sums_free, add_batch, add_recent};
  static const OpfRunningQuery groups = {
      "groups", sums_new, sums_free, add_batch, add_recent, .is_kept_for_each_separation = TRUE};
  const OpfRunningQuery *kind = key == OPF_BY_GROUP               ? &groups
                                : separation == OPF_SEPARATE_NONE ? &whole
                                                                  : &split;
  g_autofree OpfLocationId *lines = key == OPF_BY_LINE ? opf_line_keys(filter->profile) : NULL;
  Request request = {key, lines};

  if (!opf_running_query_ask(kind, (OpfAsking){filter, &request, key, .separation = separation},
                             cancellable, error))
    g_clear_pointer(&request.rows, g_array_unref);
  return request.rows;
}
