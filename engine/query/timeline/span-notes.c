#include "query/timeline/span-notes.h"

#include "query/marks/frames.h"

/* It lets all through, and remembers what `filter` remembers. */
static OpfFilter *open_up(const OpfFilter *filter)
{
  OpfFilter *all = opf_filter_new_unweighed(
      filter->profile, NULL, filter->parts ? opf_account_parts_ref(filter->parts) : NULL, NULL);

  if (all && filter->memo)
    all->memo = opf_memo_ref(filter->memo);
  return all;
}

OpfSpanNotes opf_span_notes_of(const OpfFilter *filter)
{
  const OpfProfile *profile = filter->profile;
  g_autoptr(OpfFilter) all = opf_profile_has_stalls(profile) ? open_up(filter) : NULL;

  return (OpfSpanNotes){profile, opf_frame_budget(profile),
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
