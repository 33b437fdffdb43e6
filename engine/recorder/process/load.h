/* Measures the whole machine's load, for the tracks of the process chart. */
#pragma once

#include "model/builder.h"

typedef struct {
  guint64 time;
  guint64 ticks, idle_ticks, waiting_ticks;
  guint64 read_kib, written_kib;
} OpfLoadTotals;

typedef struct {
  int stat, vmstat, meminfo; /* opening them costs as much as reading them */
  OpfLoadTotals previous;
} OpfLoadMeter;

OpfLoadMeter opf_load_meter(void);
void opf_load_meter_clear(OpfLoadMeter *meter);

/* Adds a row for the span since the previous call, if the kernel's clock has ticked in it. `time`
 * is on the profile's clock. */
void opf_load_meter_read(OpfLoadMeter *meter, OpfBuilder *builder, OpfRunId run, guint64 time);
