/* The page "Another Machine" of the target's popover.
 *
 * Signals:
 *   "changed" ()     the user has edited it
 *   "activated" ()   Enter was pressed in it */
#pragma once

#include <gtk/gtk.h>

#include "recorder/options.h"

#define OPF_TYPE_MACHINE_PAGE (opf_machine_page_get_type())
G_DECLARE_FINAL_TYPE(OpfMachinePage, opf_machine_page, OPF, MACHINE_PAGE, GtkGrid)

OpfMachinePage *opf_machine_page_new(GSettings *settings);

/* Sets the machine, the folder, the target and the processes. */
void opf_machine_page_read(OpfMachinePage *self, OpfRecordOptions *options);

/* For options that have a host. */
void opf_machine_page_show(OpfMachinePage *self, const OpfRecordOptions *options);
