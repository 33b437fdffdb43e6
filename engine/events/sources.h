/* Where this machine's events come from: its monitoring units and its tracepoints. The parser and
 * the catalogue share them. One thread at a time uses them. */
#pragma once

#include "access/access.h"

typedef struct {
  OpfAccess *access; /* borrowed */
  GArray *pmus;      /* OpfPmu */
  GStrv tracepoints; /* NULL until they have been read */
} OpfEventSources;

OpfEventSources *opf_event_sources_new(OpfAccess *access);

void opf_event_sources_free(OpfEventSources *sources);

/* Every tracepoint, read once. They last as long as `sources`. */
const char *const *opf_event_sources_tracepoints(OpfEventSources *sources, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpfEventSources, opf_event_sources_free)
