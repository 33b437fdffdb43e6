/* The main window. It only puts the parts together. */
#pragma once

#include "app/parts.h"

#define OPF_TYPE_WINDOW (opf_window_get_type())
G_DECLARE_FINAL_TYPE(OpfWindow, opf_window, OPF, WINDOW, GtkApplicationWindow)

/* `state` must outlive it. */
OpfWindow *opf_window_new(GtkApplication *application, OpfState *state);

const OpfParts *opf_window_get_parts(OpfWindow *self);

/* Closes it without a question, once the programs that it launched have ended on SIGTERM. A second
 * call does not wait. */
void opf_window_quit(OpfWindow *self);
