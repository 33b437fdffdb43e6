#include "views/callers/callers-view.h"

#include "widgets/view.h"

GtkWidget *opf_callers_view_new(OpfState *state)
{
  return opf_label_new("callers-view", "dim-label");
}
