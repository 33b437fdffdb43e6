/* The processes that are running now. Any thread may call these. */
#pragma once

#include <glib.h>

/* The strings are as the process chose them: any bytes. */
typedef struct {
  guint32 pid;
  guint32 parent;
  char *name;
  char *command; /* as a shell would take it; "" for a kernel thread */
  char *user;
  gboolean own; /* OPF_SCOPE_OWN covers it */
  gboolean kernel_thread;
  guint64 start;    /* nanoseconds after boot */
  guint64 cpu_time; /* nanoseconds */
  guint64 seen;     /* when this was read, in nanoseconds after boot */
  double cpu_use;   /* 1 is one whole CPU */
} OpfRunningProcess;

/* An array of OpfRunningProcess pointers, by pid, without zombies. CPU use is measured since the
 * `earlier` list, or over the process's life if that is NULL or lacks it. The caller unrefs. */
GPtrArray *opf_processes_list(const GPtrArray *earlier);
