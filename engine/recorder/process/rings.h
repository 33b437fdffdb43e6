/* The kernel's ring buffers: for each CPU a large one for samples, a small one for mappings and
 * tasks that wakes the recorder soon and is never crowded out by samples, and one for switches.
 */
#pragma once

#include <poll.h>

#include "perf/decoder.h"
#include "recorder/process/plan.h"
#include "recorder/process/ring-view.h"

typedef enum {
  OPF_RING_TASKS,
  OPF_RING_SAMPLES,
  OPF_RING_SWITCHES,
  OPF_RING_DOORBELL, /* a page whose records are never read */
} OpfRingKind;

/* Each of these may be drained by another thread. */
typedef enum {
  OPF_RINGS_OF_LOOP, /* tasks and samples */
  OPF_RINGS_OF_WATCHER,
  OPF_RINGS_OF_DOORBELL,
  OPF_N_RING_READERS,
} OpfRingReader;

typedef struct OpfRings OpfRings;

/* Maps rings as large as the plan needs and locked memory allows. If they are short, shrinks the
 * plan's stack copies to suit, with a notice. */
OpfRings *opf_rings_new(OpfPlan *plan, OpfAccess *access, OpfControl *control, OpfBuilder *builder,
                        GError **error);
void opf_rings_free(OpfRings *rings);

/* The descriptor for PERF_EVENT_IOC_SET_OUTPUT. */
int opf_rings_fd(const OpfRings *rings, OpfRingKind kind, guint32 cpu);

/* The ring must exist. */
OpfRingView opf_rings_view(const OpfRings *rings, OpfRingKind kind, guint32 cpu);

/* Appends a struct pollfd for each ring. Those of samples come last. */
void opf_rings_watch(const OpfRings *rings, OpfRingReader reader, GArray *watched);

/* Whether reports of tasks or mappings are waiting. Any thread may ask. */
gboolean opf_rings_hold_tasks(const OpfRings *rings);

/* Throws all records away. Returns whether there were any. */
gboolean opf_rings_discard(OpfRings *rings, OpfRingReader who);

/* Hands `visit` the records up to `until`, in order of time. Whatever
 * such a record depends on was written before `until`, so nothing has to be held back. Where
 * records are missing, OPF_RECORD_RING_FULL comes before the gap. */
void opf_rings_drain(OpfRings *rings, OpfRingReader who, const OpfPerfDecoder *decoder,
                     guint64 until, void (*visit)(const OpfPerfRecord *record, gpointer data),
                     gpointer data);
