/* The rows of a boot's process chart: each unit, with its processes below it. Immutable, and
 * readable from any thread. */
#pragma once

#include "query/boot/boot.h"
#include "query/timeline/process-chart.h"

typedef enum {
  OPF_UNIT_ROW_STAGES, /* the kernel, the initrd and user space side by side */
  OPF_UNIT_ROW_UNIT,   /* or a step of the chain that is no unit */
  OPF_UNIT_ROW_PROCESS,
} OpfUnitRowKind;

typedef struct {
  OpfUnitRowKind kind;
  const char *unit;        /* "" for the processes that have none; NULL for a step that is none */
  const OpfSpan *span;     /* NULL for a unit that systemd has no times of */
  const OpfBootStep *step; /* or NULL */
  guint32 process_row;     /* of a process: an index into the process chart's rows */
  guint32 depth;
  guint32 n_processes; /* of a unit, shown or not */
  double cpu_time;     /* of all those */
} OpfUnitRow;

typedef struct {
  OpfBoot *boot;
  OpfProcessChart *processes;
  GArray *all;   /* of OpfUnitRow: every unit by its start, and every process */
  GArray *chain; /* only the notable steps, and the few processes that explain the longest */
} OpfUnitChart;

/* NULL if the profile has no boot. Reads every sample. */
OpfUnitChart *opf_unit_chart_new(const OpfProfile *profile);
void opf_unit_chart_free(OpfUnitChart *chart);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfUnitChart, opf_unit_chart_free)
