/* The rows of the process chart: a bar for each lifetime, shaded by its use of the CPU. */
#pragma once

#include "query/timeline/process-chart.h"
#include "views/timeline/time-rows.h"

void opf_process_row_paint(const OpfProcessChart *chart, guint32 index, const OpfPlot *plot,
                           cairo_t *cr);

/* Adds lines as for OpfTimeRowSource.describe. */
void opf_process_row_describe(const OpfProcessChart *chart, guint32 index, GPtrArray *lines);
