#include "dialogs/target/target-button.h"

#include "widgets/view.h"

GtkWidget *opf_target_button_new(OpfState *state)
{
  return opf_label_new("target-button", "dim-label");
}
