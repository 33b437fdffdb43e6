#include "dialogs/events/events-dialog.h"

#include "widgets/view.h"

void opf_events_dialog_show(GtkWindow *parent, OpfState *state)
{
  opf_state_notify(state, "%s", "events-dialog");
}
