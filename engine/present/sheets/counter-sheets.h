/* Counters as sheets. These hold their own cells, and outlive the summary. */
#pragma once

#include "events/counters.h"
#include "present/sheets/sheet.h"

/* A row for each counter of a scope: "name", "value", "spread" if there are several runs, and
 * "note". Only the total lists the counters that were not counted at all. */
OpfSheet *opf_counter_sheet_new(const OpfCounterSummary *summary, const OpfCounterScope *scope,
                                OpfMedium medium);

/* The same columns, for the runs' times and the ratios between the total's counters. In a terminal
 * the ratios are the counters' notes instead. */
OpfSheet *opf_counter_overview_sheet_new(const OpfCounterSummary *summary, OpfMedium medium);

/* A row for each of `scopes`, the summary's threads or CPUs, and a column for each counter and
 * ratio. */
OpfSheet *opf_counter_scopes_sheet_new(const OpfCounterSummary *summary, const GArray *scopes);

/* A row for every figure of every scope, for programs. docs/counting.md describes the columns. */
OpfSheet *opf_counter_data_sheet_new(const OpfCounterSummary *summary);
