/* The catalogue as the dialog holds it, with the privilege that it was read with, so that
 * tracepoints can be tried later, as they come into view. */
#pragma once

#include "events/event-info.h"
#include "state/jobs.h"

typedef struct OpfListing OpfListing;

/* Blocks, while polkit asks too. Any thread may call it; the rest is for the main thread. */
OpfListing *opf_listing_read(gboolean with_privilege, const OpfProgress *progress, GError **error);
void opf_listing_unref(OpfListing *listing);

/* OpfEventInfo pointers, which stay valid as long as the listing. */
GPtrArray *opf_listing_get_infos(const OpfListing *listing);

/* Whether reading it with privilege would add the tracepoints. */
gboolean opf_listing_lacks_tracepoints(const OpfListing *listing);

typedef void (*OpfListingTried)(gpointer owner, const OpfEventInfo *info);

/* Opens one of its untried events in the background and fills in the verdict, unless another is
 * being tried. `tried` is not called once the GObject `owner` is destroyed. */
void opf_listing_try(OpfListing *listing, OpfEventInfo *info, OpfJobs *jobs, gpointer owner,
                     OpfListingTried tried);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfListing, opf_listing_unref)
