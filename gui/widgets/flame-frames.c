/* Where the flame graph's frames are, and what choosing one does. */
#include <math.h>

#include "widgets/flame-private.h"

guint opf_flame_graph_find_box(OpfFlameGraph *self, guint32 node)
{
  if (!self->tree || node == OPF_NONE)
    return OPF_FLAME_NO_BOX;

  for (guint index = 0; index < self->boxes->len; index++) {
    const OpfFlameBox *box = opf_flame_graph_box(self, index);
    for (guint32 i = 0; i <= box->n_folded; i++)
      if (opf_flame_box_node(box, self->folds, i) == node)
        return index;
  }
  return OPF_FLAME_NO_BOX;
}

gboolean opf_flame_graph_box_matches(OpfFlameGraph *self, guint index)
{
  const OpfFlameBox *box = opf_flame_graph_box(self, index);

  for (guint32 i = 0; self->matches && i <= box->n_folded; i++)
    if (self->matches->matched[opf_flame_box_node(box, self->folds, i)])
      return TRUE;
  return FALSE;
}

gboolean opf_flame_graph_unfold(OpfFlameGraph *self, guint index)
{
  if (index == OPF_FLAME_NO_BOX || opf_flame_graph_box(self, index)->fold == OPF_FOLD_NONE)
    return FALSE;
  opf_flame_unfold(self->tree, opf_flame_graph_box(self, index), self->folds);
  g_signal_emit_by_name(self, "unfolded");
  return TRUE;
}

GdkRectangle opf_flame_graph_box_area(OpfFlameGraph *self, guint index)
{
  const OpfFlameBox *box = opf_flame_graph_box(self, index);
  int from_root = OPF_FLAME_MARGIN + (int)box->row * self->row_height -
                  (int)gtk_adjustment_get_value(self->scroll);
  int height = gtk_widget_get_allocated_height(self->canvas);
  int left = (int)floor(box->x);

  return (GdkRectangle){OPF_FLAME_MARGIN + left,
                        self->icicle ? from_root : height - from_root - self->row_height,
                        (int)ceil(box->x + box->width) - left, self->row_height};
}

OpfFunctionId opf_flame_same_function(const OpfProfile *from, OpfFunctionId function,
                                      const OpfProfile *to)
{
  if (!from || !to || function == OPF_NONE)
    return OPF_NONE;

  const char *name = from->functions[function].name;
  if (function < to->n_functions && g_str_equal(to->functions[function].name, name))
    return function;
  for (OpfFunctionId other = 0; other < to->n_functions; other++)
    if (g_str_equal(to->functions[other].name, name))
      return other;
  return OPF_NONE;
}

void opf_flame_graph_select(OpfFlameGraph *self, guint32 node)
{
  g_auto(GStrv) path = opf_tree_path(self->tree, node);
  opf_state_select_path(self->state,
                        opf_flame_same_function(self->tree->filter->profile,
                                                opf_tree_function(self->tree, node),
                                                opf_state_get_profile(self->state)),
                        (const char *const *)path);
}

void opf_flame_graph_zoom(OpfFlameGraph *self, guint32 node)
{
  g_auto(GStrv) path = node == OPF_ROOT ? NULL : opf_tree_path(self->tree, node);
  opf_state_set_zoom(self->state, (const char *const *)path);
}
