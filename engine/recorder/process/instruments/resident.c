/* Reads the resident size of each process. It never wakes the recorder, and reads only a few
 * processes at a time, so its cost is the same for one process and for thousands. */
#include <fcntl.h>
#include <stdio.h>

#include "base/fd.h"
#include "recorder/process/instruments/instrument.h"

/* The pause between two rounds is this part of the time so far. */
#define PAUSE_DIVISOR 200
#define SHORTEST_PAUSE ((guint64)4 * OPF_NS_PER_MS)
#define LONGEST_PAUSE ((guint64)150 * OPF_NS_PER_MS)
/* A reading takes some microseconds. Each round reads one process for each so much of its pause. */
#define TIME_FOR_READING ((guint64)1 * OPF_NS_PER_MS)
#define MOST_READINGS 32
/* A smaller part of the size would not show, and is not stored. */
#define CHANGE_DIVISOR 256

typedef struct {
  OpfSeriesId series; /* OPF_NONE before the first reading */
  guint64 bytes;
} Curve;

typedef struct {
  OpfProcessId row;
  Curve resident, anonymous;
} Process;

typedef struct {
  const OpfRunState *run;
  GQueue turns;         /* of Process, the next to be read first */
  OpfProcessId n_known; /* of the profile's processes */
  guint64 last_round;
  gboolean enabled;
} Meter;

static gpointer start(OpfRunState *run)
{
  if (run->options->count_only)
    return NULL;
  Meter *meter = g_new(Meter, 1);
  *meter = (Meter){run};
  return meter;
}

static void set_enabled(gpointer self, gboolean enabled, guint64 now)
{
  ((Meter *)self)->enabled = enabled;
}

static const OpfProcess *row_of(const Meter *meter, OpfProcessId process)
{
  return opf_builder_row(meter->run->builder, OPF_TABLE_PROCESSES, process);
}

static void add_reading(const Meter *meter, OpfProcessId process, OpfSeriesKind kind, Curve *curve,
                        guint64 bytes, guint64 now)
{
  const OpfRunState *run = meter->run;

  if (curve->series == OPF_NONE)
    curve->series = opf_builder_add(run->builder, OPF_TABLE_SERIES,
                                    &(OpfSeries){run->row, process, kind, OPF_UNIT_BYTES});
  else if (MAX(bytes, curve->bytes) - MIN(bytes, curve->bytes) <= curve->bytes / CHANGE_DIVISOR)
    return;
  curve->bytes = bytes;
  opf_builder_add(run->builder, OPF_TABLE_READINGS,
                  &(OpfReading){curve->series, now - run->origin, (double)bytes});
}

/* Returns FALSE for a process that has gone, or that is a thread of the kernel. */
static gboolean read_process(const Meter *meter, Process *process, guint64 now)
{
  guint64 page = (guint64)getpagesize();
  char text[128], *at = text;

  g_snprintf(text, sizeof text, "/proc/%u/statm", row_of(meter, process->row)->pid);
  g_auto(OpfFd) fd = open(text, O_RDONLY | O_CLOEXEC);
  gssize length = fd >= 0 ? read(fd, text, sizeof text - 1) : 0;
  text[MAX(length, 0)] = '\0';
  if (g_ascii_strtoull(at, &at, 10) == 0)
    return FALSE;

  guint64 resident = g_ascii_strtoull(at, &at, 10), shared = g_ascii_strtoull(at, &at, 10);
  add_reading(meter, process->row, OPF_SERIES_RESIDENT, &process->resident, resident * page, now);
  if (meter->run->options->allocations)
    add_reading(meter, process->row, OPF_SERIES_ANONYMOUS, &process->anonymous,
                (resident - MIN(shared, resident)) * page, now);
  return TRUE;
}

/* New processes go first, as most of a build's live for only one round. */
static void find_new_processes(Meter *meter)
{
  for (; meter->n_known < opf_builder_length(meter->run->builder, OPF_TABLE_PROCESSES);
       meter->n_known++)
    if (!row_of(meter, meter->n_known)->end)
      g_queue_push_head(&meter->turns, g_memdup2(&(Process){meter->n_known, {OPF_NONE}, {OPF_NONE}},
                                                 sizeof(Process)));
}

static void end_drain(gpointer self, guint64 now)
{
  Meter *meter = self;
  guint64 pause = CLAMP((now - meter->run->start) / PAUSE_DIVISOR, SHORTEST_PAUSE, LONGEST_PAUSE);

  if (!meter->enabled || now - meter->last_round < pause)
    return;
  guint64 n_left = MIN((now - meter->last_round) / TIME_FOR_READING, MOST_READINGS);
  meter->last_round = now;
  find_new_processes(meter);
  for (guint n_waiting = meter->turns.length; n_waiting > 0 && n_left > 0; n_waiting--) {
    Process *process = g_queue_pop_head(&meter->turns);
    gboolean has_ended = row_of(meter, process->row)->end != 0;

    n_left -= !has_ended;
    if (!has_ended && read_process(meter, process, now))
      g_queue_push_tail(&meter->turns, process);
    else
      g_free(process);
  }
}

static void free_meter(gpointer self)
{
  g_queue_clear_full(&((Meter *)self)->turns, g_free);
  g_free(self);
}

const OpfInstrument opf_resident_instrument = {
    .start = start, .set_enabled = set_enabled, .end_drain = end_drain, .free = free_meter};
