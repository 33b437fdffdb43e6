/* What a click on a stall or a frame does. */
#pragma once

#include "state/state.h"

/* Filters by the span's time, and by its thread if it has one. Where the state shows CPU time or
 * waits, it then shows both, as the span may be either. */
void opf_span_show(OpfState *state, const OpfSpan *span);
