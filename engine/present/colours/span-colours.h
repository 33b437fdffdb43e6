/* The colours of spans, chapters and curves, the same in the window and in exports. */
#pragma once

#include "present/colours/palette.h"
#include "query/timeline/chapters.h"

/* Stalls and frames that are over the budget share one, as both make the user wait. */
OpfColour opf_palette_late(gboolean dark);

/* A mark's shade depends on its name. `frame_budget` is from opf_frame_budget(). */
OpfColour opf_palette_span(const OpfSpan *span, guint64 frame_budget, gboolean dark);

OpfColour opf_palette_chapter(OpfChapter chapter, gboolean dark);

/* For a line. */
OpfColour opf_palette_curve(OpfSeriesKind kind, gboolean dark);
