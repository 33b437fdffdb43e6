/* Follows the wakings of a few threads, and who had the CPU before each of them ran. A thread of
 * its own reads all switches of the machine, and keeps only what concerns those few. */
#pragma once

#include "access/access.h"

typedef struct OpfTracer OpfTracer;

typedef struct {
  guint64 time; /* of the waking, on CLOCK_MONOTONIC */
  gboolean is_by_interrupt;
  guint32 waker; /* a tid */
  /* The thread that had the CPU longest until the woken one got it: 0 if the CPU was idle, and
   * OPF_NONE if that is not known. */
  guint32 occupant;
} OpfWakeup;

/* `access` must outlive it. `cpus` are guint32. Fails without `error` if locked memory is short. */
OpfTracer *opf_tracer_new(OpfAccess *access, const GArray *cpus, GError **error);
void opf_tracer_free(OpfTracer *tracer);

/* Returns whether the thread is now followed. There is room for only so many. */
gboolean opf_tracer_add(OpfTracer *tracer, guint32 tid);
void opf_tracer_remove(OpfTracer *tracer, guint32 tid);

/* Takes in what has happened so far, for the function below. */
void opf_tracer_fetch(OpfTracer *tracer);

/* Finds the waking of a thread that fell asleep at `slept` and ran again at `ran`, and forgets all
 * that came before. */
gboolean opf_tracer_find(OpfTracer *tracer, guint32 tid, guint64 slept, guint64 ran,
                         OpfWakeup *wakeup);
