/* What it takes to judge a profile's spans: the budget of a frame, and the causes of stalls. */
#pragma once

#include "query/timing/stalls.h"

typedef struct {
  const OpfProfile *profile; /* outlives the notes */
  guint64 frame_budget;
  OpfStalls *stalls; /* NULL if there are none */
} OpfSpanNotes;

/* Reads every sample if the profile has stalls. */
OpfSpanNotes opf_span_notes_of(const OpfProfile *profile);
void opf_span_notes_clear(OpfSpanNotes *notes);

/* The cause of one of the profile's spans if that is a stall, else NULL. */
const OpfStallCause *opf_span_cause(const OpfSpanNotes *notes, const OpfSpan *span);

/* The cause's site, or OPF_NONE. */
OpfLocationId opf_span_site(const OpfSpanNotes *notes, const OpfSpan *span);
