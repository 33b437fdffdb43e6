/* How a session reaches the recorded machine: directly for the recorder, and through whatever
 * files are at hand for perf.data. */
#pragma once

#include "perf/readings.h"
#include "symbols/namer.h"

/* Where a process's JIT files are. See opf_jit_follow_map(). */
typedef struct {
  const char *root;
  guint32 pid;
  guint64 not_before;
} OpfJitPlace;

typedef struct {
  guint machine; /* the kernel's, as ELF's e_machine */
  OpfLocator *locator;
  OpfNamerFlags naming;
  guint max_depth;       /* of a stack; 0 for no limit */
  gboolean include_idle; /* keep the samples of thread 0 */
  guint64 time_origin;   /* subtracted from the records' times */
  /* Records are fresh: files are opened as soon as they are mapped, and may still grow. Otherwise
   * open_binary() is called when a sample first needs a file, once for each path and build id. */
  gboolean live;

  /* Returns a reference to the file of a MMAP record, "[vdso]" included, or NULL with `error`. It
   * may set `build_id`, which is freed for it, to say which file it could not find. */
  OpfBinary *(*open_binary)(const OpfPerfRecord *mapped, char **build_id, gpointer data,
                            GError **error);

  /* The rest may be NULL. */

  /* Called at the first kernel frame. Returns a reference or NULL, and may set `build_id`.
   * `anchor` is as for opf_kernel_new(). */
  OpfKernel *(*open_kernel)(const char *anchor, guint64 anchor_address, char **build_id,
                            gpointer data);

  /* Returns FALSE if the process's JIT files are not to be had. */
  gboolean (*locate_jit)(guint32 pid, OpfJitPlace *place, gpointer data);

  /* Returns a new string, or NULL, for a process that has just executed a program. */
  char *(*read_command)(guint32 pid, gpointer data);
  gboolean redacts_commands; /* those, and the ones that the session is given */

  /* Copies from the memory of a running thread, and returns how many bytes it could. Any thread may
   * call it. */
  gsize (*read_memory)(guint32 tid, guint64 address, void *bytes, gsize size);
  OpfReadings *readings;
  gboolean copies_stacks; /* its samples do */

  gpointer data;
} OpfPerfHost;
