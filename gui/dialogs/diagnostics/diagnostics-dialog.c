#include "dialogs/diagnostics/diagnostics-dialog.h"

#include "widgets/view.h"

void opf_diagnostics_dialog_show(GtkWindow *parent, OpfState *state)
{
  opf_state_notify(state, "%s", "diagnostics-dialog");
}
