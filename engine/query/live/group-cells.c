#include "query/live/group-cells.h"

#include "query/filter/group-keys.h"

/* For a separation that keeps the samples of a cell together. */
static GArray *label_cells(const OpfBatch *batch, GError **error)
{
  g_autoptr(OpfFilter) filter = NULL;

  if (batch->separation == OPF_SEPARATE_MODULE && !(filter = opf_batch_filter(batch, error)))
    return NULL;

  GArray *cells = g_array_sized_new(FALSE, FALSE, sizeof(OpfGroupCell), batch->cells->len);
  for (guint i = 0; i < batch->cells->len; i++) {
    guint32 key = filter ? opf_key_of_module(filter->stacks, filter->cells[i].stack) : 0;
    g_array_append_vals(cells, &(OpfGroupCell){g_array_index(batch->cells, OpfCell, i), key - 1},
                        1);
  }
  return cells;
}

static GArray *split_cells(const OpfBatch *batch)
{
  g_auto(OpfGroupKeys) keys = opf_group_keys_new(batch->filter->profile, batch->separation);
  g_auto(OpfIdMap) indexes = {0};
  GArray *cells = g_array_new(FALSE, FALSE, sizeof(OpfGroupCell));

  for (guint i = 0; i < batch->length; i++) {
    const OpfBlamedSample *sample = &batch->samples[i];
    guint32 key = opf_key_of_sample(&keys, sample->source, sample->index);
    guint32 index = opf_id_map_get(&indexes, opf_id_pair(key, batch->cell_of_sample[i]));

    if (index == OPF_NONE) {
      const OpfCell *whole = &g_array_index(batch->cells, OpfCell, batch->cell_of_sample[i]);
      index = cells->len;
      g_array_append_vals(cells, &(OpfGroupCell){{whole->stack, whole->state}, key - 1}, 1);
      opf_id_map_set(&indexes, opf_id_pair(key, batch->cell_of_sample[i]), index);
    }
    opf_cost_add(
        &g_array_index(cells, OpfGroupCell, index).cell.cost,
        (OpfCost){sample->weight, opf_samples_count(sample->source->samples, sample->index)});
  }
  return cells;
}

static int compare_groups(gconstpointer a, gconstpointer b)
{
  const OpfGroupCell *first = a, *second = b;
  return (first->group > second->group) - (first->group < second->group);
}

GArray *opf_batch_group_cells(const OpfBatch *batch, GError **error)
{
  if (batch->separation == OPF_SEPARATE_NONE)
    return label_cells(batch, error);

  GArray *cells =
      batch->separation == OPF_SEPARATE_MODULE ? label_cells(batch, error) : split_cells(batch);
  if (cells)
    g_array_sort(cells, compare_groups);
  return cells;
}

OpfFilter *opf_filter_new_of_group_cells(const OpfProfile *profile, const OpfQuery *query,
                                         const OpfGroupCell *cells, guint length, GError **error)
{
  g_autoptr(GArray) plain = g_array_sized_new(FALSE, FALSE, sizeof(OpfCell), length);

  for (guint i = 0; i < length; i++)
    g_array_append_vals(plain, &cells[i].cell, 1);
  return opf_filter_new_of_cells(profile, query, plain, error);
}
