#include "query/tree/flame.h"

static const OpfFlameBox *box_at(const GArray *boxes, guint i)
{
  return &g_array_index(boxes, OpfFlameBox, i);
}

static void add_children(GArray *boxes, const OpfTree *tree, OpfFlameBox parent, double scale,
                         double min_width)
{
  const OpfNode *nodes = tree->nodes;
  double x = parent.x;

  for (guint32 child = parent.node + 1; child < nodes[parent.node].end; child = nodes[child].end) {
    /* Imported weights can be negative, and a child must not outgrow its parent. */
    double width = MIN(nodes[child].total * scale, parent.x + parent.width - x);
    if (!(width > 0))
      continue;
    if (width >= min_width) {
      OpfFlameBox box = {child, parent.row + 1, x, width};
      g_array_append_val(boxes, box);
    }
    x += width;
  }
}

GArray *opf_flame_layout(const OpfTree *tree, guint32 zoom, double width, double min_width)
{
  GArray *boxes = g_array_new(FALSE, FALSE, sizeof(OpfFlameBox));
  guint32 zoom_row = tree->nodes[zoom].depth;

  g_array_set_size(boxes, zoom_row + 1);
  for (guint32 row = zoom_row + 1, node = zoom; row-- > 0; node = tree->nodes[node].parent)
    g_array_index(boxes, OpfFlameBox, row) = (OpfFlameBox){node, row, 0, width};
  if (!(tree->nodes[zoom].total > 0))
    return boxes;

  for (guint i = zoom_row; i < boxes->len; i++)
    add_children(boxes, tree, *box_at(boxes, i), width / tree->nodes[zoom].total, min_width);
  return boxes;
}

/* The first box that does not end before this point. */
static guint first_box_from(const GArray *boxes, guint32 row, double x)
{
  guint low = 0, high = boxes->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;
    const OpfFlameBox *box = box_at(boxes, middle);
    if (box->row < row || (box->row == row && box->x + box->width <= x))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

guint opf_flame_row_start(const GArray *boxes, guint32 row)
{
  return first_box_from(boxes, row, -1);
}

const OpfFlameBox *opf_flame_box_at(const GArray *boxes, guint32 row, double x)
{
  guint i = first_box_from(boxes, row, x);
  return i < boxes->len && box_at(boxes, i)->row == row && box_at(boxes, i)->x <= x
             ? box_at(boxes, i)
             : NULL;
}
