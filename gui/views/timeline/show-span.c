#include "views/timeline/show-span.h"

#include "base/units.h"

void opf_span_show(OpfState *state, const OpfSpan *span)
{
  const OpfFilter *filter = opf_state_get_filter(state);
  g_autoptr(OpfQuery) query = opf_query_copy(opf_state_get_query(state));

  if (!filter || span->end <= span->start)
    return;
  query->from = span->start - MIN(span->start, filter->profile->start);
  query->to = query->from + (span->end - span->start);
  if (span->thread != OPF_NONE)
    opf_query_set_ids(query, OPF_SET_THREADS, &span->thread, 1);
  if (opf_unit_nanoseconds(filter->unit) > 0 && opf_has_wall_clock(filter->profile))
    opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
  opf_state_set_query(state, query);
}
