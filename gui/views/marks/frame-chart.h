/* A bar for each frame on the screen, in the order of time, against a line for the budget.
 *
 * Signals:
 *   "chosen" (const OpfSpan *frame)   the user has clicked a bar */
#pragma once

#include <gtk/gtk.h>

#include "query/marks/marks.h"

#define OPF_TYPE_FRAME_CHART (opf_frame_chart_get_type())
G_DECLARE_FINAL_TYPE(OpfFrameChart, opf_frame_chart, OPF, FRAME_CHART, GtkDrawingArea)

OpfFrameChart *opf_frame_chart_new(void);

/* Takes a reference; NULL empties the chart. */
void opf_frame_chart_set_marks(OpfFrameChart *self, const OpfMarks *marks);
