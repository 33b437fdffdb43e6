/* One chosen event with its controls: rate or period, unit masks, kernel and user, precision.
 *
 * Signals:
 *   "changed" ()   the user has changed the specification
 *   "unwanted" ()  the user wants it gone */
#pragma once

#include <gtk/gtk.h>

#include "events/event-info.h"

#define OPF_TYPE_EVENT_ROW (opf_event_row_get_type())
G_DECLARE_FINAL_TYPE(OpfEventRow, opf_event_row, OPF, EVENT_ROW, GtkBox)

/* It changes `spec` in place, which must outlive it. */
GtkWidget *opf_event_row_new(OpfEventSpec *spec, OpfEventUse use);

/* Shows what the machine says about the event. */
void opf_event_row_show_info(OpfEventRow *self, const OpfEventInfo *info);
