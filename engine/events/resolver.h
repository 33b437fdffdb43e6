/* Finds what the name in a specification means on this machine. The parser and the catalogue share
 * it. One thread at a time uses a resolver. */
#pragma once

#include "events/parser.h"

typedef struct {
  OpfAccess *access; /* borrowed */
  GArray *pmus;      /* OpfPmu */
  GStrv tracepoints; /* NULL until they have been read */
} OpfEventResolver;

OpfEventResolver *opf_event_resolver_new(OpfAccess *access);
void opf_event_resolver_free(OpfEventResolver *resolver);

/* Returns an event with its name, unit, flags and encodings but none of the modifiers, or fails as
 * opf_events_parse() does. The names in `spec` get their proper spelling. */
OpfParsedEvent *opf_resolve(OpfEventResolver *resolver, OpfEventSpec *spec, OpfEventUse use,
                            GError **error);

/* Every tracepoint, read once. The resolver keeps them. */
const char *const *opf_event_resolver_tracepoints(OpfEventResolver *resolver, GError **error);

void opf_parsed_event_free(OpfParsedEvent *event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfEventResolver, opf_event_resolver_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfParsedEvent, opf_parsed_event_free)
