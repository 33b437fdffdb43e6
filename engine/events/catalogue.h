/* Every event that this machine could have, and whether it does. Any thread may call these. */
#pragma once

#include "base/progress.h"
#include "events/event-info.h"

/* An array of OpfEventInfo pointers, by kind: those that match `pattern`, or all if it is NULL.
 * Each was probed for counting. Of many tracepoints, one stands for all, since the kernel would
 * take minutes over them. Fails only when cancelled. */
GPtrArray *opf_catalogue_read(const char *pattern, OpfAccess *access, const OpfProgress *progress,
                              GError **error);

/* Whether each word of `pattern` is in the event's names, masks, kind or description, in any letter
 * case. A word with * or ? must match a whole name instead. */
gboolean opf_event_info_matches(const OpfEventInfo *info, const char *pattern);
