#include "query/timeline/span-notes.h"

#include "query/live/live-filter.h"
#include "query/marks/frames.h"

OpfSpanNotes opf_span_notes_of(const OpfFilter *filter)
{
  const OpfProfile *profile = filter->profile;
  g_autoptr(OpfFilter) all =
      opf_profile_has_stalls(profile) ? opf_filter_new_for_spans(filter) : NULL;

  return (OpfSpanNotes){profile, opf_frame_budget(profile, filter->memo),
                        all ? opf_stalls_new(all, OPF_STALL_TIME, NULL, NULL) : NULL};
}

void opf_span_notes_clear(OpfSpanNotes *notes)
{
  g_clear_pointer(&notes->stalls, opf_stalls_unref);
}

const OpfStallCause *opf_span_cause(const OpfSpanNotes *notes, const OpfSpan *span)
{
  const OpfStall *stall = notes->stalls ? opf_stalls_find(notes->stalls, span) : NULL;
  return stall ? &stall->cause : NULL;
}

OpfLocationId opf_span_site(const OpfSpanNotes *notes, const OpfSpan *span)
{
  const OpfStallCause *cause = opf_span_cause(notes, span);
  return cause ? cause->site : OPF_NONE;
}
