/* All that the Time Chart draws from. It is made off the main thread, and then never changes. */
#pragma once

#include "base/units.h"
#include "present/colours/chart-colours.h"
#include "state/state.h"

/* A chart reads all of its samples. So while it follows a recording, it has only the latest. */
#define OPF_FOLLOWED_TIME (30 * (guint64)OPF_NS_PER_SECOND)
/* Its data begins a little before those times, so that a slight move needs no more. */
#define OPF_FOLLOWED_DATA (OPF_FOLLOWED_TIME + 2 * (guint64)OPF_NS_PER_SECOND)

/* What a chart does while its recording is longer than that. */
typedef enum {
  OPF_CHART_FOLLOWS,
  OPF_CHART_HOLDS,      /* it takes a later snapshot only with another filter */
  OPF_CHART_CATCHES_UP, /* it takes all of the latest snapshot */
} OpfChartCourse;

typedef struct OpfChartData OpfChartData;

struct OpfChartData {
  OpfFilter *filter;
  guint64 since;      /* where the latest part begins if it has only that, else 0 */
  GArray *unfolded;   /* of OpfFunctionId */
  GRegex *search;     /* or NULL */
  OpfChartData *base; /* earlier data for another search, which owns the next three; or NULL */

  OpfTimeChart *chart;
  OpfChartColours *colours;
  GArray *legend;    /* of OpfLegendKey */
  guint64 first_end; /* of the times that the chart opens on */
  guint8 *matched;   /* by node: whether its box has a match; NULL without a search */
};

/* Whether the state shows a recording that has become longer than OPF_FOLLOWED_DATA. */
gboolean opf_chart_is_outgrown(OpfState *state);

/* Takes note of what the state shows. `shown`, which may be NULL, is reused if it still holds.
 * Returns NULL if it holds altogether. */
OpfChartData *opf_chart_data_new(OpfState *state, OpfChartCourse course, const GArray *unfolded,
                                 OpfChartData *shown);
OpfChartData *opf_chart_data_ref(OpfChartData *data);
void opf_chart_data_unref(OpfChartData *data);

/* Fills in the rest, which reads every sample. */
gboolean opf_chart_data_compute(OpfChartData *data, GCancellable *cancellable, GError **error);
