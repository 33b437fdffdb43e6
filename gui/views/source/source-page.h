/* A source file with its costs, or why there is none. Its buttons use the actions "source.locate"
 * and "source.caller". */
#pragma once

#include "views/source/code-view.h"
#include "views/source/place.h"

#define OPF_TYPE_SOURCE_PAGE (opf_source_page_get_type())
G_DECLARE_FINAL_TYPE(OpfSourcePage, opf_source_page, OPF, SOURCE_PAGE, GtkStack)

OpfCodeView *opf_source_page_get_code(OpfSourcePage *self);

/* Takes the text out of `place`, which may be NULL. With `jump`, or for another text, the cursor
 * goes to the place's line. */
void opf_source_page_show(OpfSourcePage *self, OpfCodePlace *place, gboolean jump);

/* Why a place has no source, and how to get it. The caller frees. */
char *opf_source_page_explain(const OpfCodePlace *place);

/* The button that goes with that explanation, or NULL. */
const OpfRemedy *opf_source_page_remedy(const OpfCodePlace *place, OpfRemedy *storage);

/* "split.c:15", as plain text. The caller frees. */
char *opf_line_title(const OpfProfile *profile, OpfFileId file, guint32 line);
