/* The cells of a table of costs that hold simulated misses as a share of accesses or branches. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/costs/costs.h"

typedef struct OpfMissRates OpfMissRates;

/* `costs` must outlive it. */
OpfMissRates *opf_miss_rates_new(const OpfCosts *costs);
void opf_miss_rates_free(OpfMissRates *rates);

/* Returns the number of a rate of self costs, or of total ones. It is OPF_NONE unless `event`
 * counts misses, and the costs have its base. */
guint opf_miss_rates_add(OpfMissRates *rates, const char *event, gboolean of_totals);

/* The cell's number is from 0 to 1. */
OpfSheetValue opf_miss_rates_get(const OpfMissRates *rates, guint rate, guint32 row);
