/* Ways from the account, a finding or a wait to the samples behind it. Each sets the state's query
 * and selection. */
#pragma once

#include "state/state.h"

/* Filters to one part of the account. If that filter is there, it goes back to the event and the
 * parts of `earlier`, or with NULL to all parts. */
void opf_evidence_toggle_part(OpfState *state, OpfAccountPart part, const OpfQuery *earlier);

/* `index` is in the state's findings. */
void opf_evidence_show_finding(OpfState *state, guint index);

/* The line that waited, and the thread that it waited for with what that was doing. */
void opf_evidence_show_wait(OpfState *state, const OpfWait *wait);
void opf_evidence_show_holder(OpfState *state, const OpfWait *wait);
