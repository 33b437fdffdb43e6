#include "views/source/source-view.h"

#include "widgets/view.h"

GtkWidget *opf_source_view_new(OpfState *state)
{
  return opf_label_new("source-view", "dim-label");
}
