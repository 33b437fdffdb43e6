/* Lays out the views of an open profile. */
#pragma once

#include "views/output/output-view.h"

#define OPF_TYPE_WORKSPACE (opf_workspace_get_type())
G_DECLARE_FINAL_TYPE(OpfWorkspace, opf_workspace, OPF, WORKSPACE, GtkBox)

/* Adds "page", "focus-page", "show-output", "edit" and its views' actions to `actions`. */
GtkWidget *opf_workspace_new(OpfState *state, GActionMap *actions);

/* Whether this page, such as "flame", is the present one. */
gboolean opf_workspace_shows(OpfWorkspace *self, const char *page);

GtkWidget *opf_workspace_get_view(OpfWorkspace *self, const char *page);
GtkWidget *opf_workspace_get_current_view(OpfWorkspace *self);

/* The name of the page that Alt and this digit, from 1, lead to; NULL past the last. */
const char *opf_workspace_page_name(guint number);

/* While a file is edited under the workspace, its own source pane and its timeline make way,
 * and in a low window its pages too. */
void opf_workspace_set_editing(OpfWorkspace *self, gboolean is_editing);
