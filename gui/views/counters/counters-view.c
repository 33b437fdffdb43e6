#include "views/counters/counters-view.h"

#include "widgets/view.h"

GtkWidget *opf_counters_view_new(OpfState *state)
{
  return opf_label_new("counters-view", "dim-label");
}
