/* Ways from a stall or an outlier to what happened then. Each sets the state's query. */
#pragma once

#include "state/state.h"

/* Zooms every pane to a span of the open profile, or of an earlier snapshot of it, and to its
 * thread if it has one. Selects `site`, which may be OPF_NONE. */
void opf_moments_show(OpfState *state, const OpfSpan *span, OpfLocationId site);

/* Whether the time range is that of the span. */
gboolean opf_moments_is_shown(OpfState *state, const OpfSpan *span);

/* Keeps only the time inside stalls, or takes that filter away. */
void opf_moments_keep_stalls(OpfState *state, gboolean keeps);
