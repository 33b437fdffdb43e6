/* A thread that follows the switches of the recorded threads, and about once in a millisecond
 * looks at those that have fallen asleep. It must not wait for the main thread, which may spend
 * far longer than that on opening a file. */
#pragma once

#include "perf/python-processes.h"
#include "recorder/process/meters.h"
#include "recorder/process/watch/news.h"

typedef struct OpfWatcher OpfWatcher;

/* `meters` must outlive it. It writes to the eventfd `alarm` when news should be fetched soon.
 * `dithered` is the meter to keep out of step with the program, or OPF_NONE. */
OpfWatcher *opf_watcher_new(OpfMeters *meters, OpfRings *rings, int alarm, guint dithered,
                            OpfPythonProcesses *pythons);
void opf_watcher_free(OpfWatcher *watcher);

/* It begins as the meters are. */
void opf_watcher_set_enabled(OpfWatcher *watcher, gboolean enabled);

/* Tells it of a thread that may not have switched yet. With `asleep_since` 0 it was running. */
void opf_watcher_add_thread(OpfWatcher *watcher, guint32 pid, guint32 tid, guint64 asleep_since);

/* Spares it a vain look at a thread that ended at `time`. */
void opf_watcher_end_thread(OpfWatcher *watcher, guint32 pid, guint32 tid, guint64 time);

/* Appends all news up to the present moment to `items`, which then owns their looks. */
void opf_watcher_fetch(OpfWatcher *watcher, GArray *items);

/* Says where the stack of a look ended, so that no more is copied next time. With G_MAXUINT64 it
 * went on beyond the copy, and the thread is looked at again. */
void opf_watcher_set_stack_end(OpfWatcher *watcher, const OpfLook *look, guint64 end);
