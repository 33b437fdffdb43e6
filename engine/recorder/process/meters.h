/* The open events of a run: each meter of the plan, on each thread and CPU. */
#pragma once

#include "recorder/process/rings.h"

typedef struct {
  int fd;
  guint meter;
  guint32 pid, tid; /* both OPF_NONE for the whole system */
  guint32 cpu;      /* or OPF_NO_CPU */
  guint encoding;
} OpfOpenEvent;

typedef struct {
  const OpfPlan *plan;
  OpfAccess *access;
  const OpfRings *rings;
  OpfPerfDecoder *decoder; /* a source for each meter */
  GArray *events;          /* OpfOpenEvent */
  OpfIdMap events_by_id;
  OpfIdMap first_ids;
  gboolean may_overlap; /* a thread may have both inherited events and its own */

  GMutex lock; /* for these two, and for turning events on and off */
  gboolean enabled;
  gboolean *held; /* for each meter */
} OpfMeters;

/* All three must outlive it. */
OpfMeters *opf_meters_new(const OpfPlan *plan, OpfAccess *access, const OpfRings *rings);
void opf_meters_free(OpfMeters *meters);

/* Opens every meter on a thread, or with OPF_NONE on the system. Tracking starts at once, or for a
 * launched command at its exec, and `on_exec` makes the others start then too. OPF_ERROR_NOT_FOUND
 * means that the thread is gone. */
gboolean opf_meters_open(OpfMeters *meters, guint32 pid, guint32 tid, gboolean on_exec,
                         GError **error);

/* Starts or stops all but the tracking. */
void opf_meters_set_enabled(OpfMeters *meters, gboolean enabled);

/* Keeps one meter stopped, or lets it run with the others. Any thread may call this. The dense
 * clock and the doorbell are held at first. */
void opf_meters_hold(OpfMeters *meters, guint meter, gboolean held);

/* Only threads that are born later take the new period. */
void opf_meters_set_period(OpfMeters *meters, guint meter, guint64 period);

/* Whether a sample repeats what another event of the same meter reports for its thread. */
gboolean opf_meters_is_echo(OpfMeters *meters, const OpfPerfRecord *sample);

/* A count, and the nanoseconds for which its event was enabled and had a counter. */
typedef struct {
  guint64 value, enabled, running;
} OpfMeterReading;

typedef void (*OpfEventValueFunc)(guint event, guint64 value, gpointer data);

/* Adds up a meter's open events. `visit`, which may be NULL, gets the count of each. */
OpfMeterReading opf_meters_read(const OpfMeters *meters, guint meter, OpfEventValueFunc visit,
                                gpointer data);

/* Whether a meter that ran for less than it was enabled has had to share the processor's counters.
 */
gboolean opf_meters_take_turns(const OpfMeters *meters, guint meter);

/* The records that the kernel could not write for the tracking meter, or for the samples. The rings
 * tell of a loss only once there is room again, which at the end may be never. */
guint64 opf_meters_losses(const OpfMeters *meters, gboolean of_tracking);

static inline const OpfOpenEvent *opf_meters_event(const OpfMeters *meters, guint index)
{
  return &g_array_index(meters->events, OpfOpenEvent, index);
}
