/* All that the Time Chart draws from. It is made off the main thread, and then never changes. */
#pragma once

#include "present/colours/chart-colours.h"
#include "state/state.h"

typedef struct OpfChartData OpfChartData;

struct OpfChartData {
  OpfFilter *filter;
  GArray *unfolded;   /* of OpfFunctionId */
  GRegex *search;     /* or NULL */
  OpfChartData *base; /* earlier data for another search, which owns the next three; or NULL */

  OpfTimeChart *chart;
  OpfChartColours *colours;
  GArray *legend;    /* of OpfLegendKey */
  guint64 first_end; /* of the times that the chart opens on */
  guint8 *matched;   /* by node: whether its box has a match; NULL without a search */
};

/* Takes note of what the state shows. `shown`, which may be NULL, is reused if it still holds.
 * Returns NULL if it holds altogether. */
OpfChartData *opf_chart_data_new(OpfState *state, const GArray *unfolded, OpfChartData *shown);
OpfChartData *opf_chart_data_ref(OpfChartData *data);
void opf_chart_data_unref(OpfChartData *data);

/* Fills in the rest, which reads every sample. */
gboolean opf_chart_data_compute(OpfChartData *data, GCancellable *cancellable, GError **error);
