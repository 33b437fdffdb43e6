/* The ranges of the program's counters. Private to engine/query/marks. */
#pragma once

#include "query/marks/marks.h"

/* Fills `counters`. `passes` is from opf_marks_passing_processes(). */
void opf_marks_add_counters(OpfMarks *marks, const OpfFilter *filter, const guint8 *passes);
