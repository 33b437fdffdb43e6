#include "views/functions/functions-view.h"

#include "widgets/view.h"

GtkWidget *opf_functions_view_new(OpfState *state)
{
  return opf_label_new("functions-view", "dim-label");
}
