#include "views/call-tree/call-tree-view.h"

#include "widgets/view.h"

GtkWidget *opf_call_tree_view_new(OpfState *state)
{
  return opf_label_new("call-tree-view", "dim-label");
}
