#include "query/timeline/slices.h"

#define BLOCK_LENGTH 256

/* Nodes are in preorder, so the least and the greatest tell whether all lie under one node. */
struct OpfSliceBlock {
  guint32 least_node, greatest_node;
  guint32 least_graft, greatest_graft;
  guint32 n_samples;
  gboolean has_moved;
};

static OpfSliceBlock block_of_one(const OpfSlice *slice)
{
  return (OpfSliceBlock){
      slice->node,    slice->node, slice->graft, slice->graft, slice->kind == OPF_SLICE_SAMPLE,
      slice->is_moved};
}

void opf_slices_index(OpfSlices *slices)
{
  slices->blocks = g_new(OpfSliceBlock, slices->length / BLOCK_LENGTH + 1);
  for (guint32 i = 0; i < slices->length; i++) {
    OpfSliceBlock one = block_of_one(&slices->items[i]), *all = &slices->blocks[i / BLOCK_LENGTH];

    *all =
        i % BLOCK_LENGTH == 0 ? one : (OpfSliceBlock){MIN(all->least_node, one.least_node),
                                                      MAX(all->greatest_node, one.greatest_node),
                                                      MIN(all->least_graft, one.least_graft),
                                                      MAX(all->greatest_graft, one.greatest_graft),
                                                      all->n_samples + one.n_samples,
                                                      all->has_moved || one.has_moved};
  }
}

void opf_slices_clear(OpfSlices *slices)
{
  g_clear_pointer(&slices->items, g_free);
  g_clear_pointer(&slices->blocks, g_free);
}

guint32 opf_slices_find(const OpfSlices *slices, guint32 low, guint64 time)
{
  guint32 high = slices->length;

  while (low < high) {
    guint32 middle = low + (high - low) / 2;
    if (slices->items[middle].end <= time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Counts the block into the stretch if all of it is the callee's. */
static gboolean take(OpfStretch *stretch, const OpfTree *tree, OpfCallee callee,
                     OpfSliceBlock block)
{
  gboolean is_grafted = callee.graft != OPF_ROOT;
  guint32 end = is_grafted ? callee.node + 1 : tree->nodes[callee.node].end;

  if (block.least_node < callee.node || block.greatest_node >= end ||
      (is_grafted &&
       (block.least_graft < callee.graft || block.greatest_graft >= tree->nodes[callee.graft].end)))
    return FALSE;
  stretch->n_samples += block.n_samples;
  stretch->has_moved |= block.has_moved;
  return TRUE;
}

OpfStretch opf_slices_stretch(const OpfSlices *slices, const OpfTree *tree, OpfCallee callee,
                              guint32 index)
{
  OpfStretch stretch = {index};
  guint32 end = index;

  while (end < slices->length) {
    if (end % BLOCK_LENGTH == 0 && take(&stretch, tree, callee, slices->blocks[end / BLOCK_LENGTH]))
      end += MIN(BLOCK_LENGTH, slices->length - end);
    else if (take(&stretch, tree, callee, block_of_one(&slices->items[end])))
      end++;
    else
      break;
  }
  stretch.last = end - 1;
  while (stretch.first > 0) {
    if (stretch.first % BLOCK_LENGTH == 0 &&
        take(&stretch, tree, callee, slices->blocks[stretch.first / BLOCK_LENGTH - 1]))
      stretch.first -= BLOCK_LENGTH;
    else if (take(&stretch, tree, callee, block_of_one(&slices->items[stretch.first - 1])))
      stretch.first--;
    else
      break;
  }
  return stretch;
}

static gboolean may_have(OpfSliceBlock block, const OpfTree *tree, guint32 node)
{
  return (block.greatest_node >= node && block.least_node < tree->nodes[node].end) ||
         (block.greatest_graft >= node && block.least_graft < tree->nodes[node].end);
}

guint32 opf_slices_find_node(const OpfSlices *slices, const OpfTree *tree, guint32 node,
                             guint64 from, guint64 to)
{
  for (guint32 i = opf_slices_find(slices, 0, from);
       i < slices->length && opf_slice_start(slices, i) < to; i++) {
    if (i % BLOCK_LENGTH == 0 && !may_have(slices->blocks[i / BLOCK_LENGTH], tree, node))
      i += BLOCK_LENGTH - 1;
    else if (may_have(block_of_one(&slices->items[i]), tree, node))
      return i;
  }
  return OPF_NONE;
}
