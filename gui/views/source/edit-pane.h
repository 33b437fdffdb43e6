/* The source pane while a file is edited in it. It shows and hides itself. */
#pragma once

#include <gtk/gtk.h>

#include "state/state.h"

#define OPF_TYPE_EDIT_PANE (opf_edit_pane_get_type())
G_DECLARE_FINAL_TYPE(OpfEditPane, opf_edit_pane, OPF, EDIT_PANE, GtkBox)

/* Returns it hidden. */
OpfEditPane *opf_edit_pane_new(OpfState *state);

/* Shows a line of a file, which has an absolute path. The file before it is saved first. */
void opf_edit_pane_open(OpfEditPane *self, const char *path, guint32 line);

/* Opens the file only if it has edits that an earlier window left unsaved. */
void opf_edit_pane_recover(OpfEditPane *self, const char *path);

/* Saves any edits. If that fails, the pane shows itself and says why. */
gboolean opf_edit_pane_save(OpfEditPane *self);

/* Saves and hides, and keeps what can be undone. */
void opf_edit_pane_close(OpfEditPane *self);

/* An array of OpfDiagnostic to mark in whichever file is shown, or NULL. It takes a reference. */
void opf_edit_pane_set_diagnostics(OpfEditPane *self, GArray *diagnostics);
