/* Finds what the name in a specification means on this machine. */
#pragma once

#include "events/parser.h"
#include "events/sources.h"

/* Returns an event with its name, unit, flags and encodings but none of the modifiers, or fails as
 * opf_events_parse() does. The names in `spec` get their proper spelling. */
OpfParsedEvent *opf_resolve(OpfEventSources *sources, OpfEventSpec *spec, OpfEventUse use,
                            GError **error);

void opf_parsed_event_free(OpfParsedEvent *event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfParsedEvent, opf_parsed_event_free)
