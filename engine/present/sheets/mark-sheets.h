/* What the program marked, as sheets. Their rows are in the order of the arrays of OpfMarks. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/marks/marks.h"

/* One row for each name, with its count, median and worst. */
OpfSheet *opf_mark_summary_sheet_new(const OpfMarks *marks);

/* One row for each mark, for each frame, and for each log line. */
OpfSheet *opf_mark_list_sheet_new(const OpfMarks *marks);
OpfSheet *opf_frame_sheet_new(const OpfMarks *marks);
OpfSheet *opf_log_sheet_new(const OpfMarks *marks);

OpfSheet *opf_mark_counter_sheet_new(const OpfMarks *marks);

/* The mark or log line of a row, or in the summary the longest of its marks. NULL for a counter. */
const OpfSpan *opf_sheet_get_mark(const OpfSheet *sheet, guint32 row);

/* For marks that include frames: "3 of 120 frames took longer than 16.7 ms", and a line on the
 * median and the worst. The caller frees. */
char *opf_frames_headline(const OpfMarks *marks);
char *opf_frames_detail(const OpfMarks *marks);
