/* Tells the user what is wrong with a specification that names no event. */
#pragma once

#include "events/parser.h"
#include "events/sources.h"

/* Whether "A:B" is worth looking up among the tracepoints. A mistyped event with a mask is not,
 * where the lookup would cost the user a password. */
gboolean opf_could_be_tracepoint(OpfEventSources *sources, const OpfEventSpec *spec);

void opf_fail_unknown_event(OpfEventSources *sources, const OpfEventSpec *spec, OpfEventUse use,
                            GError **error);
