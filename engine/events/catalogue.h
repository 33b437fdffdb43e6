/* Every event that this machine could have, and whether it does. Any thread may call these. */
#pragma once

#include "base/progress.h"
#include "events/event-info.h"

typedef enum {
  OPF_TRY_QUICKLY, /* more than a few dozen tracepoints, which would take long, stay OPF_UNTRIED */
  OPF_TRY_ALL,
} OpfCatalogueEffort;

/* An array of OpfEventInfo pointers, by kind: those that match `pattern`, or all if it is NULL.
 * They are probed for counting. Fails only when cancelled. */
GPtrArray *opf_catalogue_read(const char *pattern, OpfCatalogueEffort effort, OpfAccess *access,
                              const OpfProgress *progress, GError **error);

/* Probes one that was left untried, and returns a new entry for it. */
OpfEventInfo *opf_catalogue_try(const char *name, OpfEventKind kind, OpfAccess *access);

/* Whether each word of `pattern` is in the event's names, masks, kind or description, in any letter
 * case. A word with * or ? must match a whole name instead. */
gboolean opf_event_info_matches(const OpfEventInfo *info, const char *pattern);
