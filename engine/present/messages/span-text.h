/* Spans in words. The text may have control characters, and the caller frees it. */
#pragma once

#include "query/timeline/span-rows.h"

/* "Stall", "Late frame", or a mark's name. `frame_budget` is from opf_frame_budget(). */
char *opf_span_title(const OpfSpan *span, guint64 frame_budget);

/* "From 1.20 s to 1.32 s", as exact as the length needs. Times are on the profile's clock. */
char *opf_stretch_text(const OpfProfile *profile, guint64 start, guint64 end);

/* Adds the lines that follow the title of a box's span. */
void opf_span_box_describe(const OpfProfile *profile, const OpfSpanBox *box, guint64 frame_budget,
                           GPtrArray *lines);

/* "Stalls · Marks", for the kinds that these OpfSpanRow items have. */
char *opf_span_rows_title(const GArray *rows);
