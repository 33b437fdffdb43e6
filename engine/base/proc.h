/* Small readings from /proc, for any thread. The caller frees what is returned. */
#pragma once

#include <glib.h>
#include <time.h>

/* In nanoseconds. */
guint64 opf_read_clock(clockid_t clock);

/* A file's whole text, or NULL. `length` may be NULL. */
char *opf_proc_read(gsize *length, const char *path_format, ...) G_GNUC_PRINTF(2, 3);

/* The number after `key` in a file of "key value" lines, or 0. */
guint64 opf_proc_number_after(const char *text, const char *key);

/* The numbers that name a folder's entries, as guint32 and in order. */
GArray *opf_proc_list(const char *folder);

/* The ids of a process's threads, as guint32. */
GArray *opf_proc_threads(guint32 pid);

/* The id that a thread has in its own namespace. */
guint32 opf_proc_inner_tid(guint32 pid, guint32 tid);

/* The children of all of a process's threads, as guint32. */
GArray *opf_proc_children(guint32 pid);

typedef struct {
  char name[64];
  char state;
  gboolean is_kernel_thread, has_terminal;
  guint32 parent, n_threads;
  guint64 cpu_time; /* nanoseconds */
  guint64 start;    /* nanoseconds after boot */
  guint64 started;  /* seconds since 1970 */
  /* In nanoseconds, with those of the children that it has waited for. */
  guint64 user_time, system_time;
} OpfTaskFacts;

/* Of one thread, or with a `tid` of 0 of the whole process. Returns FALSE if it is gone. */
gboolean opf_proc_task(guint32 pid, guint32 tid, OpfTaskFacts *facts);

/* The harmless part of a command line, as base/redact.h has it, or all of it as a shell would read
 * it. NULL if there is none. */
char *opf_proc_command(guint32 pid, gboolean with_arguments);
