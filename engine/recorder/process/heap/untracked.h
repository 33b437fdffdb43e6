/* Where the kernel refuses all events, nothing reports processes, threads and mappings. This makes
 * those reports for the session from what the preloaded library tells. */
#pragma once

#include "base/cursor.h"
#include "preload/protocol.h"
#include "recorder/process/run-state.h"

typedef struct OpfUntracked OpfUntracked;

OpfUntracked *opf_untracked_new(OpfRunState *run);
void opf_untracked_free(OpfUntracked *untracked);

/* Takes every record, with its time on the kernel's clock, before anything else uses it. `text` is
 * what follows a record that has no stack, or NULL. */
void opf_untracked_take(OpfUntracked *untracked, const OpfHeapRecord *record, const char *text);

/* A new array of the pids, as guint32, that have gone. Their last records may still be unread. */
GArray *opf_untracked_find_gone(const OpfUntracked *untracked);

void opf_untracked_end(OpfUntracked *untracked, guint32 pid, guint64 time);
