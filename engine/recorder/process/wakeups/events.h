/* The events behind wake-ups, which take the permission for the whole system. None of them gives a
 * tracepoint's raw data. */
#pragma once

#include "access/access.h"

/* The `config` of sched:sched_waking. */
gboolean opf_waking_find(OpfAccess *access, guint64 *tracepoint, GError **error);

/* An event for the wakings of a thread that come from `cpu`: by interrupts, or else by threads.
 * `tid` is as in kernel-tid.h. The event is off, and -1 on failure. */
int opf_waking_open(OpfAccess *access, guint64 tracepoint, guint32 tid, guint32 cpu,
                    gboolean by_interrupts, GError **error);

/* An event that reports each switch on a CPU, and wakes its reader after `wakeup_bytes`. It is off,
 * and -1 on failure. */
int opf_cpu_switches_open(OpfAccess *access, guint32 cpu, guint32 wakeup_bytes, GError **error);

/* Whether both can be opened. Fails with OPF_ERROR_PERMISSION if privilege would help. */
gboolean opf_wakeup_events_try(OpfAccess *access, guint32 cpu, GError **error);

typedef struct {
  enum {
    OPF_WAKEUP_RECORD_OTHER,
    OPF_WAKEUP_RECORD_WAKING, /* by `tid`, or in an interrupt of it; `id` is the event's */
    OPF_WAKEUP_RECORD_SWITCH, /* from `previous` to `tid` */
  } kind;
  guint64 time, id;
  guint32 tid, previous;
} OpfWakeupRecord;

OpfWakeupRecord opf_wakeup_record_read(const void *bytes, gsize size);
