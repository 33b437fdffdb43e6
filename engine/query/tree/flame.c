#include "query/tree/flame.h"

static const OpfFlameBox *box_at(const GArray *boxes, guint i)
{
  return &g_array_index(boxes, OpfFlameBox, i);
}

typedef struct {
  const OpfTree *tree;
  OpfFolds *folds; /* or NULL */
  GArray *boxes;
  double scale, min_width;
} Layout;

static void add_box(const Layout *layout, guint32 parent, guint32 node, double x, double width)
{
  guint32 row = parent == OPF_NONE ? 0 : box_at(layout->boxes, parent)->row + 1;
  OpfFlameBox box = {node, row, x, width, parent};
  g_array_append_val(layout->boxes, box);
}

static void fold_into(const Layout *layout, guint index, OpfFoldKind kind, guint32 node)
{
  OpfFlameBox *box = &g_array_index(layout->boxes, OpfFlameBox, index);

  if (box->n_folded++ == 0)
    box->first_folded = layout->folds->nodes->len;
  box->fold = kind;
  g_array_append_val(layout->folds->nodes, node);
}

/* The children of a fold are those of all its nodes. */
static void add_children(const Layout *layout, guint index, OpfFoldKind kind)
{
  const OpfNode *nodes = layout->tree->nodes;
  OpfFlameBox parent = *box_at(layout->boxes, index);
  double x = parent.x;

  for (guint32 child = parent.node + 1; child < nodes[parent.node].end;) {
    /* Imported weights can be negative, and a child must not outgrow its parent. */
    double width = MIN(nodes[child].total * layout->scale, parent.x + parent.width - x);
    gboolean shows = width > 0 && width >= layout->min_width;

    if (shows && opf_fold_takes(layout->folds, layout->tree, kind, child)) {
      fold_into(layout, index, kind, child++);
      continue;
    }
    if (shows)
      add_box(layout, index, child, x, width);
    x += width > 0 ? width : 0;
    child = nodes[child].end;
  }
}

static void add_path(const Layout *layout, guint32 zoom, double width)
{
  const OpfTree *tree = layout->tree;
  guint32 length = tree->nodes[zoom].depth + 1;
  g_autofree guint32 *path = g_new0(guint32, length);
  OpfFoldKind kind = OPF_FOLD_NONE;

  for (guint32 i = length, node = zoom; i-- > 0; node = tree->nodes[node].parent)
    path[i] = node;
  for (guint32 i = 0; i < length; i++) {
    if (path[i] != zoom && opf_fold_takes(layout->folds, tree, kind, path[i])) {
      fold_into(layout, layout->boxes->len - 1, kind, path[i]);
    } else {
      add_box(layout, i == 0 ? OPF_NONE : layout->boxes->len - 1, path[i], 0, width);
      kind = opf_fold_begun_by(layout->folds, tree, path[i]);
    }
  }
}

GArray *opf_flame_layout_folded(const OpfTree *tree, guint32 zoom, double width, double min_width,
                                OpfFolds *folds)
{
  GArray *boxes = g_array_new(FALSE, FALSE, sizeof(OpfFlameBox));
  Layout layout = {tree, folds, boxes, 0, min_width};

  if (folds)
    g_array_set_size(folds->nodes, 0);
  add_path(&layout, zoom, width);
  if (!(tree->nodes[zoom].total > 0))
    return boxes;

  layout.scale = width / tree->nodes[zoom].total;
  guint first_callee = boxes->len;
  add_children(&layout, first_callee - 1, OPF_FOLD_NONE);
  for (guint i = first_callee; i < boxes->len; i++)
    add_children(&layout, i, opf_fold_begun_by(folds, tree, box_at(boxes, i)->node));
  return boxes;
}

GArray *opf_flame_layout(const OpfTree *tree, guint32 zoom, double width, double min_width)
{
  return opf_flame_layout_folded(tree, zoom, width, min_width, NULL);
}

void opf_flame_unfold(const OpfTree *tree, const OpfFlameBox *box, OpfFolds *folds)
{
  for (guint32 i = 0; i <= box->n_folded; i++)
    opf_id_map_set(&folds->opened, tree->nodes[opf_flame_box_node(box, folds, i)].id, TRUE);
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
