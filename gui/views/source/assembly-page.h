/* The assembly of one function, with its costs, jump arrows and calls that can be followed.
 *
 * Signals:
 *   "moved" ()   the user has put the cursor on another instruction */
#pragma once

#include "views/source/code-view.h"

#define OPF_TYPE_ASSEMBLY_PAGE (opf_assembly_page_get_type())
G_DECLARE_FINAL_TYPE(OpfAssemblyPage, opf_assembly_page, OPF, ASSEMBLY_PAGE, GtkStack)

OpfAssemblyPage *opf_assembly_page_new(OpfState *state);
OpfCodeView *opf_assembly_page_get_code(OpfAssemblyPage *self);

/* Shows the machine code that holds `frame`, or if that is OPF_NONE, that of `function`. `events`
 * are the costs, whose profile the indexes belong to; NULL empties the page. With `jump`, the
 * cursor goes to the frame even if the function is shown already. Nothing is read until the page
 * is on the screen. */
void opf_assembly_page_show(OpfAssemblyPage *self, GPtrArray *events, OpfFunctionId function,
                            OpfFrameId frame, gboolean jump);

/* Marks the instructions of a source line. With `jump`, goes to the hottest of them, which may be
 * in another function. */
void opf_assembly_page_link(OpfAssemblyPage *self, OpfFileId file, guint32 line, gboolean jump);

/* The line of `file` that the instruction at the cursor is from, or 0. */
guint32 opf_assembly_page_get_line(OpfAssemblyPage *self, OpfFileId file);
