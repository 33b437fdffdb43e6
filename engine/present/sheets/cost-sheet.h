/* Costs and calls as sheets. */
#pragma once

#include "present/sheets/sheet.h"
#include "query/costs/callers.h"
#include "query/costs/costs.h"

/* Takes `costs`, whose rows keep their indexes. In the columns for groups and events people see
 * total costs if `shows_totals`, and else self costs. */
OpfSheet *opf_cost_sheet_new(OpfCosts *costs, gboolean shows_totals);

/* One of the arrays of an OpfCallers. `title` heads the names, and shares are of the filter. */
OpfSheet *opf_call_sheet_new(const OpfFilter *filter, GArray *calls, const char *title);
