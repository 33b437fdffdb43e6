#include "views/modules/modules-view.h"

#include "widgets/view.h"

GtkWidget *opf_modules_view_new(OpfState *state)
{
  return opf_label_new("modules-view", "dim-label");
}
