/* Edits the part of the state's options that says what to record, where and for how long. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

#define OPF_TYPE_TARGET_POPOVER (opf_target_popover_get_type())
G_DECLARE_FINAL_TYPE(OpfTargetPopover, opf_target_popover, OPF, TARGET_POPOVER, GtkPopover)

OpfTargetPopover *opf_target_popover_new(OpfState *state);

/* The name of a process in its list, as plain text, or NULL. */
const char *opf_target_popover_get_process_name(OpfTargetPopover *self, guint32 pid);
