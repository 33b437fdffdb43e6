/* Periodic threads as tables. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/timing/latency.h"

/* A row of figures for each thread, for CSV. */
OpfSheet *opf_latency_sheet_new(const OpfLatency *latency);

/* A row for each of a thread's outliers, in their order. */
OpfSheet *opf_outlier_sheet_new(const OpfProfile *profile, const OpfPeriodicThread *thread);
