/* Costs by source line and by address, under a filter. Immutable, and readable from any thread. */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  double self;  /* of the code that is on the line, or at the address */
  double total; /* with all that is inlined there or called from there; recursion counts once */
  double heat;  /* self, and on an own line also the library code that it leads to */
} OpfSiteCost;

typedef struct {
  OpfFileId file;
  guint32 line;
  OpfSiteCost cost;
} OpfLineCost;

typedef struct {
  guint64 address;
  OpfModuleId module;
  OpfFrameId frame;
  OpfSiteCost cost;
} OpfAddressCost;

/* Where a function spends most. */
typedef struct {
  OpfLocationId location; /* OPF_NONE if it has no sampled line */
  OpfFrameId frame;       /* OPF_NONE if it has no samples */
} OpfHotSite;

typedef struct {
  OpfFilter *filter;
  GArray *lines;         /* of OpfLineCost, by file and then line */
  GArray *addresses;     /* of OpfAddressCost, by module and then address */
  OpfHotSite *functions; /* by function */
} OpfSiteCosts;

/* An array of OpfSiteCosts: for `filter`, and then for the same query on each other event, up to
 * `max_events` in all. */
GPtrArray *opf_site_costs_for_events(const OpfFilter *filter, guint max_events,
                                     GCancellable *cancellable, GError **error);

/* The lines of one file that have a cost, in order. */
const OpfLineCost *opf_site_costs_of_file(const OpfSiteCosts *costs, OpfFileId file,
                                          guint *n_lines);

OpfSiteCost opf_site_costs_of_line(const OpfSiteCosts *costs, OpfFileId file, guint32 line);

/* The sum over `size` bytes of a module's code. */
OpfSiteCost opf_site_costs_of_code(const OpfSiteCosts *costs, OpfModuleId module, guint64 address,
                                   guint64 size);

/* The heaviest frame whose code is from a line or was inlined there, or OPF_NONE. */
OpfFrameId opf_site_costs_frame_of_line(const OpfSiteCosts *costs, OpfFileId file, guint32 line);

/* Negative if `a` is the hotter: by heat, and then by total. */
int opf_site_cost_compare(OpfSiteCost a, OpfSiteCost b);
