/* The colours of a time chart's boxes, which are those of the flame graph. A picture has thousands
 * of boxes, so all are worked out beforehand. */
#pragma once

#include "present/colours/tree-colours.h"
#include "query/timeline/time-chart.h"

typedef struct {
  OpfLibraryHues hues; /* for the chart's tree */
  guint32 *indexes;    /* by node, into `pairs` */
  GArray *pairs;       /* of two OpfColour: for light and for dark backgrounds */
} OpfChartColours;

/* `filter` is the one that the chart was made of. */
OpfChartColours *opf_chart_colours_new(const OpfTimeChart *chart, const OpfFilter *filter,
                                       GCancellable *cancellable, GError **error);
void opf_chart_colours_free(OpfChartColours *colours);

static inline OpfColour opf_chart_colour(const OpfChartColours *colours, guint32 node,
                                         gboolean dark)
{
  return ((const OpfColour *)colours->pairs->data)[2 * colours->indexes[node] + (dark ? 1 : 0)];
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfChartColours, opf_chart_colours_free)
