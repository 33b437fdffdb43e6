/* The rows below the process chart: the whole machine's load. */
#pragma once

#include "query/timeline/process-chart.h"
#include "views/timeline/time-rows.h"

typedef enum {
  OPF_LOAD_CPU,
  OPF_LOAD_IO_WAIT,
  OPF_LOAD_DISK,
  OPF_LOAD_MEMORY,
  OPF_N_LOAD_ROWS,
} OpfLoadRow;

/* Translated. */
const char *opf_load_row_name(OpfLoadRow row);

void opf_load_row_paint(const OpfProcessChart *chart, OpfLoadRow row, const OpfPlot *plot,
                        cairo_t *cr);

/* Adds lines as for OpfTimeRowSource.describe. */
void opf_load_row_describe(const OpfProcessChart *chart, OpfLoadRow row, GPtrArray *lines);
char *opf_load_row_describe_moment(const OpfProcessChart *chart, OpfLoadRow row, guint64 time);
