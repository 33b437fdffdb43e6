/* The costs of the rows of a source file or a listing. */
#pragma once

#include <gtk/gtk.h>

#include "query/annotate/listing.h"
#include "query/annotate/site-costs.h"

/* More columns would leave no room for the code. The event chooser reaches the others. */
#define OPF_SHOWN_EVENTS 3

typedef struct {
  guint32 row; /* from 0 */
  OpfSiteCost costs[OPF_SHOWN_EVENTS];
} OpfRowCost;

typedef struct {
  GPtrArray *events; /* of OpfSiteCosts */
  GArray *rows;      /* of OpfRowCost: those with any cost, in order */
  GArray *hot;       /* of OpfRowCost: those worth a visit, hottest first */
} OpfRowCosts;

/* `events` is from opf_site_costs_for_events(). */
OpfRowCosts *opf_row_costs_for_file(GPtrArray *events, OpfFileId file);
OpfRowCosts *opf_row_costs_for_listing(GPtrArray *events, const OpfListing *listing);
void opf_row_costs_free(OpfRowCosts *costs);

/* NULL if the row has no cost. */
const OpfRowCost *opf_row_costs_find(const OpfRowCosts *costs, guint32 row);

/* The hot row after `row`, or before it, in the order of heat and going round; the hottest if `row`
 * is not hot; OPF_NONE if none is. */
guint32 opf_row_costs_step(const OpfRowCosts *costs, guint32 row, gboolean backward);

/* The row's total and self for the first `n_events`, a line for each. The caller frees. */
char *opf_row_costs_describe(const OpfRowCosts *costs, const OpfRowCost *row, guint n_events);

/* From 0 to 1: how strongly to mark a row. Small shares stay visible. */
double opf_row_costs_glow(const OpfRowCosts *costs, const OpfRowCost *row);

/* The weight that the shares of one event are taken of. */
double opf_row_costs_whole(const OpfRowCosts *costs, guint event);
