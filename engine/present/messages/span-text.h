/* Spans in words. The text may have control characters, and the caller frees it. */
#pragma once

#include "query/timeline/span-notes.h"
#include "query/timeline/span-rows.h"

/* "Stall in autosave", "Late frame", or a mark's name. */
char *opf_span_title(const OpfSpanNotes *notes, const OpfSpan *span);

/* "From 1.20 s to 1.32 s", as exact as the length needs. Times are on the profile's clock. */
char *opf_stretch_text(const OpfProfile *profile, guint64 start, guint64 end);

/* Adds the lines that follow the title of a box's span. */
void opf_span_box_describe(const OpfSpanNotes *notes, const OpfSpanBox *box, GPtrArray *lines);

/* "Stalls · Marks", for the kinds that these OpfSpanRow items have. */
char *opf_span_rows_title(const GArray *rows);
