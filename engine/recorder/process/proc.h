/* Small readings from /proc and the clocks. The caller frees what is returned. */
#pragma once

#include <glib.h>

/* CLOCK_MONOTONIC, which records carry too, in nanoseconds. */
guint64 opf_now(void);

/* A moment of that clock, in nanoseconds since 1970. */
guint64 opf_wall_time(guint64 monotonic);

/* A file's whole text, or NULL. `length` may be NULL. */
char *opf_proc_read(gsize *length, const char *path_format, ...) G_GNUC_PRINTF(2, 3);

/* The number after `key` in a file of "key value" lines, or 0. */
guint64 opf_proc_number_after(const char *text, const char *key);

/* The numbers that name a folder's entries, as guint32 and in order. */
GArray *opf_proc_list(const char *folder);

/* The ids of a process's threads, as guint32. */
GArray *opf_proc_threads(guint32 pid);

/* A process and its descendants, as guint32. */
GArray *opf_proc_family(guint32 pid);

typedef struct {
  char name[64];
  char state;
  guint32 parent;
  guint64 started; /* seconds since 1970 */
} OpfTaskFacts;

gboolean opf_proc_task(guint32 pid, guint32 tid, OpfTaskFacts *facts);

/* As a shell would read it, or NULL. */
char *opf_proc_command(guint32 pid);

/* The process that a thread belongs to, or 0 if there is no such thread. */
guint32 opf_proc_group_of(guint32 tid);

/* The pid that a process has in its own namespace. */
guint32 opf_proc_inner_pid(guint32 pid);

char *opf_proc_processor_name(void);
