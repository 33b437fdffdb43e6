#include "query/timeline/span-notes.h"

#include "query/marks/frames.h"

OpfSpanNotes opf_span_notes_of(const OpfProfile *profile)
{
  g_autoptr(OpfFilter) all =
      opf_profile_has_stalls(profile) ? opf_filter_new(profile, NULL, NULL, NULL) : NULL;

  return (OpfSpanNotes){profile, opf_frame_budget(profile),
                        all ? opf_stalls_new(all, OPF_STALL_TIME, NULL, NULL) : NULL};
}

void opf_span_notes_clear(OpfSpanNotes *notes)
{
  g_clear_pointer(&notes->stalls, opf_stalls_unref);
}

const OpfStallCause *opf_span_cause(const OpfSpanNotes *notes, const OpfSpan *span)
{
  for (guint32 i = 0; span->kind == OPF_SPAN_STALL && notes->stalls && i < notes->stalls->length;
       i++)
    if (notes->stalls->list[i].span == span)
      return &notes->stalls->list[i].cause;
  return NULL;
}

OpfLocationId opf_span_site(const OpfSpanNotes *notes, const OpfSpan *span)
{
  const OpfStallCause *cause = opf_span_cause(notes, span);
  return cause ? cause->site : OPF_NONE;
}
