/* Begins on tasks that are running already: opens events on them, and tells the session what the
 * kernel would have reported of them. */
#pragma once

#include "perf/session.h"
#include "recorder/process/meters.h"

/* Covers every thread of the plan's processes, or the whole system. */
gboolean opf_attach(OpfMeters *meters, OpfPerfSession *session, GError **error);

/* Tells the session of a thread that is there already. */
void opf_attach_declare(OpfPerfSession *session, guint32 pid, guint32 tid, guint32 parent,
                        const char *name);
