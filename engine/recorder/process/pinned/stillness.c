#include "recorder/process/pinned/stillness.h"

#include "recorder/process/local-host.h"
#include "recorder/process/pinned/interrupt-time.h"
#include "recorder/process/watch/look.h"

#define COMPARED_STACK_BYTES 1024
#define MOST_RECORDS 64
/* With less room than this, a ring may have dropped a record. */
#define ROOM_BYTES 128

/* How every record but a sample ends. See IDENTITY in attributes.c. */
typedef struct {
  guint32 pid, tid;
  guint64 time, cpu, id;
} Trailer;

struct OpfStillness {
  gsize record_size;
  OpfDelays *delays; /* by ring */
  guint n_rings;
  OpfRingView rings[];
};

typedef struct {
  guint count;
  guint64 left_at; /* when the earliest of them preempted the thread, or 0 */
} Switches;

OpfStillness *opf_stillness_new(const OpfPlan *plan, const OpfRings *rings)
{
  /* On a CPU that is not measured, the thread could run unseen. */
  guint n_rings = opf_plan_follows_switches(plan) && plan->cpus->len == plan->online_cpus->len
                      ? plan->cpus->len
                      : 0;
  OpfStillness *stillness = g_malloc(sizeof *stillness + n_rings * sizeof(OpfRingView));

  /* A record of a whole CPU also names the other thread. */
  stillness->record_size = OPF_PERF_HEADER_SIZE + sizeof(Trailer) +
                           (opf_plan_watches_cpus(plan) ? 2 * sizeof(guint32) : 0);
  stillness->delays = g_new0(OpfDelays, n_rings);
  stillness->n_rings = n_rings;
  for (guint i = 0; i < n_rings; i++)
    stillness->rings[i] =
        opf_rings_view(rings, OPF_RING_SWITCHES, g_array_index(plan->cpus, guint32, i));
  return stillness;
}

void opf_stillness_free(OpfStillness *stillness)
{
  g_free(stillness->delays);
  g_free(stillness);
}

/* Switch records all have one size, so they can be read from the newest backwards. Returns FALSE if
 * some may be missing. */
static gboolean find_switches(const OpfStillness *stillness, const OpfRingView *ring,
                              const OpfPerfRecord *sample, Switches *switches)
{
  guint64 end = opf_ring_view_head(ring);

  if (end - opf_ring_view_tail(ring) + ROOM_BYTES > ring->size)
    return FALSE;
  for (guint i = 0; i < MOST_RECORDS; i++, end -= stillness->record_size) {
    struct perf_event_header header;
    Trailer trailer;

    if (end == 0)
      return TRUE;
    opf_ring_view_copy(ring, end - sizeof trailer, &trailer, sizeof trailer);
    if (trailer.time < sample->time)
      return TRUE;
    opf_ring_view_copy(ring, end - stillness->record_size, &header, sizeof header);
    if (header.size != stillness->record_size ||
        (header.type != PERF_RECORD_SWITCH && header.type != PERF_RECORD_SWITCH_CPU_WIDE))
      return FALSE;
    if (trailer.tid == sample->tid) {
      switches->count++;
      switches->left_at = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? trailer.time : 0;
    }
  }
  return FALSE;
}

/* A thread that falls asleep or wakes another just after its sample shows that in the switch record
 * or on its stack. */
static gboolean has_same_stack(const OpfPerfRecord *sample)
{
  const OpfCursor *copy = &sample->sample.stack;
  gsize size = MIN(opf_cursor_left(copy), COMPARED_STACK_BYTES);
  guint8 live[COMPARED_STACK_BYTES];
  OpfRegisters registers;

  return size == 0 || !opf_perf_sample_registers(sample, opf_local_machine(), &registers) ||
         (opf_look_read_memory(sample->tid, opf_registers_sp(&registers), live, size) == size &&
          memcmp(live, copy->at, size) == 0);
}

/* Another CPU may have taken the thread over, so each is asked. That costs two cache lines. */
gboolean opf_stillness_is_proven(OpfStillness *stillness, const OpfPerfRecord *sample,
                                 gboolean is_newest)
{
  gboolean has_left = FALSE;

  for (guint i = 0; i < stillness->n_rings; i++) {
    const OpfRingView *ring = &stillness->rings[i];
    Switches switches = {0};

    if (!find_switches(stillness, ring, sample, &switches) || switches.count > 1 ||
        (switches.count > 0 && (ring->cpu != sample->cpu || switches.left_at == 0)))
      return FALSE;

    guint64 delay = switches.left_at - sample->time;
    /* After an earlier sample, the delay may be a period that ends in the next one's interrupt. */
    if (switches.count > 0 &&
        !(is_newest ? opf_delays_judge(&stillness->delays[i], delay) : opf_is_short_delay(delay)))
      return FALSE;
    has_left |= switches.count == 1;
  }
  return has_left && has_same_stack(sample);
}
