#include "views/timeline/timeline-view.h"

#include "widgets/view.h"

GtkWidget *opf_timeline_view_new(OpfState *state)
{
  return opf_label_new("timeline-view", "dim-label");
}
