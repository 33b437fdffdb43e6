#include "state/moments.h"

/* A thread may be late because it runs or because it waits. */
static OpfQuery *query_all_time(OpfState *state)
{
  OpfQuery *query = opf_query_copy(opf_state_get_query(state));

  if (opf_has_wall_clock(opf_state_get_profile(state)))
    opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
  for (OpfSet set = 0; set < OPF_N_SETS; set++)
    opf_query_set_ids(query, set, NULL, 0);
  opf_query_remove_transforms(query, OPF_TRANSFORM_FOCUS);
  opf_query_set_inside(query, NULL);
  query->from = 0;
  query->to = OPF_TIME_END;
  return query;
}

void opf_moments_show(OpfState *state, const OpfSpan *span, OpfLocationId site)
{
  const OpfProfile *profile = opf_state_get_profile(state);
  g_autoptr(OpfQuery) query = query_all_time(state);

  query->from = span->start - MIN(profile->start, span->start);
  query->to = MAX(span->end - MIN(profile->start, span->end), query->from + 1);
  opf_query_set_ids(query, OPF_SET_THREADS, &span->thread,
                    span->thread != OPF_NONE && profile->n_threads > 1);
  opf_state_set_query(state, query);
  if (site >= profile->n_locations) {
    opf_state_select(state, OPF_NONE);
    return;
  }
  const OpfLocation *location = &profile->locations[site];
  opf_state_select_line(state, location->function, location->line > 0 ? location->file : OPF_NONE,
                        location->line);
}

gboolean opf_moments_is_shown(OpfState *state, const OpfSpan *span)
{
  const OpfProfile *profile = opf_state_get_profile(state);
  const OpfQuery *query = opf_state_get_query(state);

  return profile && profile->start + query->from == span->start &&
         profile->start + query->to == span->end;
}

void opf_moments_keep_stalls(OpfState *state, gboolean keeps)
{
  g_autoptr(OpfQuery) query =
      keeps ? query_all_time(state) : opf_query_copy(opf_state_get_query(state));

  opf_query_set_inside(query, keeps ? &(OpfSpanChoice){OPF_SPAN_STALL} : NULL);
  opf_state_set_query(state, query);
  opf_state_select(state, OPF_NONE);
}
