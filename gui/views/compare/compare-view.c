#include "views/compare/compare-view.h"

#include "widgets/view.h"

GtkWidget *opf_compare_view_new(OpfState *state)
{
  return opf_label_new("compare-view", "dim-label");
}
