/* What it takes to judge a profile's spans: the budget of a frame, and the causes of stalls. */
#pragma once

#include "query/timing/stalls.h"

typedef struct {
  const OpfProfile *profile; /* outlives the notes */
  guint64 frame_budget;
  OpfStalls *stalls; /* NULL if there are none */
} OpfSpanNotes;

/* Of the filter's whole profile. If that has stalls, it may read every sample. */
OpfSpanNotes opf_span_notes_of(const OpfFilter *filter);
void opf_span_notes_clear(OpfSpanNotes *notes);

/* The cause of one of the profile's spans if that is a stall, else NULL. */
const OpfStallCause *opf_span_cause(const OpfSpanNotes *notes, const OpfSpan *span);

/* The cause's site, or OPF_NONE. */
OpfLocationId opf_span_site(const OpfSpanNotes *notes, const OpfSpan *span);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfSpanNotes, opf_span_notes_clear)
