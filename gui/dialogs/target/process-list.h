/* A searchable table of the running processes, with a check box for each. It keeps itself up to
 * date while it is on the screen.
 *
 * Signals:
 *   "changed" ()    the user has checked or unchecked a process, or a checked one has ended */
#pragma once

#include <gtk/gtk.h>

#include "state/jobs.h"

#define OPF_TYPE_PROCESS_LIST (opf_process_list_get_type())
G_DECLARE_FINAL_TYPE(OpfProcessList, opf_process_list, OPF, PROCESS_LIST, GtkBox)

/* `jobs` outlives the list. */
OpfProcessList *opf_process_list_new(OpfJobs *jobs);

/* The checked pids, as guint32 in ascending order. The caller unrefs. */
GArray *opf_process_list_get_chosen(OpfProcessList *self);

/* The name that a process had when it was last listed, as plain text, or NULL. */
const char *opf_process_list_get_name(OpfProcessList *self, guint32 pid);

void opf_process_list_focus_search(OpfProcessList *self);
