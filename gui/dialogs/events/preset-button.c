#include "dialogs/events/preset-button.h"

#include "widgets/view.h"

GtkWidget *opf_preset_button_new(OpfState *state)
{
  return opf_label_new("preset-button", "dim-label");
}
