#include "views/processes/processes-view.h"

#include "widgets/view.h"

GtkWidget *opf_processes_view_new(OpfState *state)
{
  return opf_label_new("processes-view", "dim-label");
}
