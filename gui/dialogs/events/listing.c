#include "dialogs/events/listing.h"

#include "events/catalogue.h"

struct OpfListing {
  GPtrArray *infos;
  OpfAccess *access;
  OpfEventInfo *on_trial; /* or NULL */
  OpfListingTried tried;
};

static void clear_listing(gpointer data)
{
  OpfListing *listing = data;
  g_clear_pointer(&listing->infos, g_ptr_array_unref);
  opf_access_free(listing->access);
}

void opf_listing_unref(OpfListing *listing)
{
  g_rc_box_release_full(listing, clear_listing);
}

OpfListing *opf_listing_read(gboolean with_privilege, const OpfProgress *progress, GError **error)
{
  OpfListing *listing = g_rc_box_new0(OpfListing);
  listing->access = opf_access_new();
  if (!with_privilege ||
      opf_access_elevate(listing->access, OPF_SCOPE_OWN, progress->cancellable, error))
    listing->infos = opf_catalogue_read(NULL, OPF_TRY_QUICKLY, listing->access, progress, error);
  if (!listing->infos)
    g_clear_pointer(&listing, opf_listing_unref);
  return listing;
}

GPtrArray *opf_listing_get_infos(const OpfListing *listing)
{
  return listing->infos;
}

gboolean opf_listing_lacks_tracepoints(const OpfListing *listing)
{
  const OpfEventInfo *last = listing->infos->pdata[listing->infos->len - 1];
  return last->is_form && last->kind == OPF_KIND_TRACEPOINT &&
         last->availability == OPF_NEEDS_PRIVILEGE;
}

static gpointer try_event(gpointer input, const OpfProgress *progress, GError **error)
{
  const OpfListing *listing = input;
  return opf_catalogue_try(listing->on_trial->name, listing->on_trial->kind, listing->access);
}

/* Rows point to the entry, so the verdict moves into it. */
static void take_verdict(gpointer owner, gpointer result, gpointer input)
{
  OpfListing *listing = input;
  g_autoptr(OpfEventInfo) verdict = result;
  OpfEventInfo *info = g_steal_pointer(&listing->on_trial);
  OpfEventInfo untried = *info;
  *info = *verdict;
  *verdict = untried;
  listing->tried(owner, info);
}

static const OpfJobKind trying = {
    .work = try_event,
    .done = take_verdict,
    .free_input = (GDestroyNotify)opf_listing_unref,
    .free_result = (GDestroyNotify)opf_event_info_free,
};

void opf_listing_try(OpfListing *listing, OpfEventInfo *info, OpfJobs *jobs, gpointer owner,
                     OpfListingTried tried)
{
  if (listing->on_trial)
    return;
  listing->on_trial = info;
  listing->tried = tried;
  opf_jobs_start(jobs, owner, &trying, g_rc_box_acquire(listing));
}
