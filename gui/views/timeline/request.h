/* What tracks depend on, so that a change of the filter alone does not make them again. */
#pragma once

#include "query/timeline/tracks.h"
#include "state/state.h"

typedef struct {
  const OpfProfile *profile;
  OpfEventId event;
  gboolean by_cpu;
  OpfFilter *filter; /* a reference to any of the profile's, or NULL */
  OpfTracks *shown;  /* a reference to those that the new ones replace, or NULL */
} OpfTracksRequest;

/* Brings `asked`, which holds no reference, up to date. Returns a copy for a job if anything has
 * changed and a profile is open, else NULL. */
OpfTracksRequest *opf_tracks_request_renew(OpfTracksRequest *asked, OpfState *state,
                                           OpfChanges changes, gboolean by_cpu);
void opf_tracks_request_free(gpointer data);
