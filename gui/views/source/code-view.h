/* Read-only code with its costs: what the source and the assembly have in common. Rows count
 * from 0.
 *
 * Signals:
 *   "filled" ()   all of the text is in the buffer
 *   "moved" ()    the user has put the cursor on another row */
#pragma once

#include <gtksourceview/gtksource.h>

#include "state/state.h"
#include "views/source/row-costs.h"

#define OPF_TYPE_CODE_VIEW (opf_code_view_get_type())
G_DECLARE_FINAL_TYPE(OpfCodeView, opf_code_view, OPF, CODE_VIEW, GtkBox)

GtkSourceView *opf_code_view_get_text_view(OpfCodeView *self);

/* Takes valid UTF-8. A long text goes in by parts, between which the window stays alive. */
void opf_code_view_take_text(OpfCodeView *self, char *text);

/* Takes `costs`, which may be NULL. */
void opf_code_view_take_costs(OpfCodeView *self, OpfRowCosts *costs);

/* Takes an ascending array of guint32, or NULL: the rows that belong to the other view's row. */
void opf_code_view_take_linked_rows(OpfCodeView *self, GArray *rows);

/* A remark above the code, in plain text; NULL hides it. `remedy` may be NULL. */
void opf_code_view_set_note(OpfCodeView *self, const char *text, GtkMessageType type,
                            const OpfRemedy *remedy);

guint32 opf_code_view_get_row(OpfCodeView *self);

/* Puts the cursor on a row and scrolls it into view, without "moved". */
void opf_code_view_go_to(OpfCodeView *self, guint32 row);

/* Goes to the next hot row or the previous one, as the user's move. */
void opf_code_view_step(OpfCodeView *self, gboolean backward);
