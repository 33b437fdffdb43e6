#include "views/timeline/request.h"

OpfTracksRequest *opf_tracks_request_renew(OpfTracksRequest *asked, OpfState *state,
                                           OpfChanges changes, gboolean by_cpu)
{
  const OpfFilter *filter = opf_state_get_filter(state);
  if (!filter)
    return NULL;

  OpfEventId event = filter->n_sources > 0 ? filter->sources[0].event : OPF_NONE;
  /* The heap's events are sums, which say nothing of when a thread ran. */
  if (event != OPF_NONE && (filter->profile->events[event].flags & OPF_EVENT_OF_HEAP))
    event = opf_profile_default_event(filter->profile);
  /* A transform turns from shortened stacks to whole ones. */
  if (!(changes & (OPF_CHANGED_RUN | OPF_CHANGED_PROFILE)) && asked->profile == filter->profile &&
      asked->event == event && asked->by_cpu == by_cpu)
    return NULL;
  *asked = (OpfTracksRequest){filter->profile, event, by_cpu};
  OpfTracksRequest *request = g_memdup2(asked, sizeof *asked);
  request->filter = opf_filter_ref(filter);
  return request;
}

void opf_tracks_request_free(gpointer data)
{
  g_autofree OpfTracksRequest *request = data;

  opf_filter_unref(request->filter);
  g_clear_pointer(&request->shown, opf_tracks_unref);
}
