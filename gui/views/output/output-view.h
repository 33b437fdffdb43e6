/* The page with the recorded program's terminal and the recorder's log. It keeps both for the
 * latest runs of this window. */
#pragma once

#include <vte/vte.h>

#include "state/state.h"

#define OPF_TYPE_OUTPUT_VIEW (opf_output_view_get_type())
G_DECLARE_FINAL_TYPE(OpfOutputView, opf_output_view, OPF, OUTPUT_VIEW, GtkBox)

GtkWidget *opf_output_view_new(OpfState *state);

/* Starts a run's terminal and log. Until the run has a capture, neither is shown. `pty` is NULL if
 * no command is launched. */
void opf_output_view_begin(OpfOutputView *self, VtePty *pty);

/* Says which capture they belong to. */
void opf_output_view_set_path(OpfOutputView *self, const char *path);

void opf_output_view_log(OpfOutputView *self, const char *line);

/* Whether the open run was recorded in this window, so that there is output or a log. */
gboolean opf_output_view_has_transcript(OpfOutputView *self);

/* Whether the user has typed into the latest run's terminal. */
gboolean opf_output_view_was_typed_in(OpfOutputView *self);
