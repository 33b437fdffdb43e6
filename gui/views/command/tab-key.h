/* Lets Tab complete a command. Where there is nothing to complete, it moves the focus as usual. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

void opf_entry_complete_on_tab(GtkEntry *entry, OpfState *state);
