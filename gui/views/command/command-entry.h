/* The command to record, with its history, its folder and its environment. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

#define OPF_TYPE_COMMAND_ENTRY (opf_command_entry_get_type())
G_DECLARE_FINAL_TYPE(OpfCommandEntry, opf_command_entry, OPF, COMMAND_ENTRY, GtkBox)

GtkWidget *opf_command_entry_new(OpfState *state);

/* Completes options with the command and the environment, and adds the line to the history. */
gboolean opf_command_entry_take(OpfCommandEntry *self, OpfRecordOptions *options, GError **error);

void opf_command_entry_set_line(OpfCommandEntry *self, const char *line);

/* Goes back to the command and the folder of an earlier run, unless the user has typed something
 * since the last recording. */
void opf_command_entry_recall(OpfCommandEntry *self, const OpfRun *run);
