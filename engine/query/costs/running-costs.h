/* A table of costs that follows a growing profile. An update visits only the samples that were
 * added, and their stacks. */
#pragma once

#include "query/costs/costs.h"

typedef struct OpfRunningCosts OpfRunningCosts;

OpfRunningCosts *opf_running_costs_new(void);
void opf_running_costs_free(OpfRunningCosts *running);

/* What opf_costs_new() would return without columns, or for OPF_BY_GROUP a row for each process.
 * The result's filter has a cost, but neither stacks nor cells.
 *
 * `profile` is the previous one or a later snapshot of it, and `query` chooses no more than an
 * event and a time. Another query or key makes it add up all samples again, as do renamed frames.
 */
OpfCosts *opf_running_costs_update(OpfRunningCosts *running, const OpfProfile *profile,
                                   const OpfQuery *query, OpfCostKey key, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfRunningCosts, opf_running_costs_free)
