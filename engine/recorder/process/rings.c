#include "config.h"

#include "recorder/process/rings.h"

#include <glib/gi18n.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/limits.h"
#include "base/units.h"
#include "recorder/process/attributes.h"
#include "recorder/process/proc.h"
#include "recorder/process/spill.h"
#include "unwind/unwind.h"

#define TASK_RING_BYTES (256 * OPF_KIB)
#define TASK_WAKEUP_BYTES 256
#define SMALLEST_TASK_RING (32 * OPF_KIB)
#define SMALLEST_SAMPLE_RING (64 * OPF_KIB)
#define USUAL_SAMPLE_RING (1 * OPF_MIB)
#define LARGEST_SAMPLE_RING (128 * OPF_MIB)
#define ALL_SAMPLE_RINGS (512 * OPF_MIB)
#define ROOMY_RING (16 * OPF_MIB)
#define LARGEST_WAKEUP (8 * OPF_MIB)
/* A ring is wanted to hold this part of a second, and must hold this many stack copies. */
#define WANTED_SECONDS 0.45
#define FEWEST_COPIES 16
/* Rings that are full sooner than this get a spiller. An ordinary user's last 15 ms from 13 CPUs
 * on. */
#define SAFE_LIFETIME (100 * OPF_NS_PER_MS)
#define PREFETCHED_BYTES OPF_KIB
#define LARGEST_RECORD (64 * OPF_KIB)
#define LARGEST_SWITCH_RING OPF_MIB
#define SWITCH_RECORD_BYTES 64
/* A sample's time lies within so many bytes. */
#define SAMPLE_IDENTITY_BYTES 128
#define SAMPLE_BYTES_WITHOUT_STACK OPF_KIB
/* The kernel's cache line is disturbed no more often than this. */
#define RELEASED_BYTES (8 * OPF_KIB)

typedef struct {
  OpfFd fd;
  OpfRingKind kind;
  guint32 cpu;
  struct perf_event_mmap_page *control;
  const guint8 *data;
  gsize size, wakeup;
  guint64 head, tail;
  guint64 next_time; /* of the record at `tail` */
  guint64 released;  /* `tail` at the last release */
  gsize record_size; /* with less room than this, it is full; or 0 */
  guint64 full_at;   /* the head when it was found full, or 0 */
  guint64 full_until;
  OpfSpill *spill; /* or NULL */
} Ring;

typedef struct {
  Ring **heap; /* those with a record to hand out, the earliest first */
  guint8 joined[LARGEST_RECORD];
} Reader;

struct OpfRings {
  GArray *rings;
  OpfSpiller *spiller; /* or NULL */
  Reader readers[OPF_N_RING_READERS];
};

static OpfRingReader reader_of(const Ring *ring)
{
  return ring->kind == OPF_RING_SWITCHES   ? OPF_RINGS_OF_WATCHER
         : ring->kind == OPF_RING_DOORBELL ? OPF_RINGS_OF_DOORBELL
                                           : OPF_RINGS_OF_LOOP;
}

static void clear_ring(gpointer data)
{
  Ring *ring = data;
  munmap(ring->control, (gsize)getpagesize() + ring->size);
  opf_fd_clear(&ring->fd);
}

/* An event of our own process owns each ring, so that it outlasts any thread that writes to it. */
static gboolean add_rings(OpfRings *rings, OpfAccess *access, const GArray *cpus, OpfRingKind kind,
                          gsize size, gsize wakeup, GError **error)
{
  struct perf_event_attr attr = opf_attributes_of_ring((guint32)wakeup);

  for (guint i = 0; i < cpus->len; i++) {
    guint32 cpu = g_array_index(cpus, guint32, i);
    g_auto(OpfFd) fd = opf_access_open_event(access, &attr, 0, (int)cpu, -1, error);
    if (fd < 0)
      return FALSE;
    guint8 *memory =
        mmap(NULL, (gsize)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
      return FALSE;
    Ring ring = {g_steal_fd(&fd), kind, cpu, (void *)memory, memory + (gsize)getpagesize(), size,
                 wakeup};
    g_array_append_val(rings->rings, ring);
  }
  return TRUE;
}

static gsize wanted_size(const OpfPlan *plan)
{
  double wanted = CLAMP((double)opf_attributes_bytes_per_second(plan) * WANTED_SECONDS,
                        USUAL_SAMPLE_RING, LARGEST_SAMPLE_RING);
  gsize size = MAX(SMALLEST_SAMPLE_RING, (gsize)getpagesize());

  if (plan->options->ring_kib)
    wanted = (double)plan->options->ring_kib * OPF_KIB;
  while ((double)size < wanted &&
         (plan->options->ring_kib || size * 2 * plan->cpus->len <= ALL_SAMPLE_RINGS))
    size *= 2;
  return size;
}

/* Samples are cheaper in large batches, but a small ring needs all its room for late wakings. */
static gsize usual_wakeup(gsize size)
{
  return MIN(size >= ROOMY_RING ? size / 2 : size / 8, LARGEST_WAKEUP);
}

/* Each waking costs the program some microseconds. An exec always writes more than a few records of
 * threads do, and the watcher sees to whatever is left. */
static gsize task_wakeup(const OpfPlan *plan)
{
  return plan->wait_event == OPF_NONE ? 1 : TASK_WAKEUP_BYTES;
}

/* It takes what the other rings leave. */
static gsize switch_ring_size(const OpfPlan *plan, gsize sample_ring_size, guint64 locked)
{
  gsize smallest = MAX(SMALLEST_TASK_RING, (gsize)getpagesize());
  gsize size = MAX(MIN(sample_ring_size / 8, LARGEST_SWITCH_RING), smallest);

  while (size > smallest &&
         locked + (size + (gsize)getpagesize()) * plan->cpus->len > plan->machine.lockable_bytes)
    size /= 2;
  return size;
}

/* Fails without `error` if locked memory is short. */
static gboolean try_size(OpfRings *rings, const OpfPlan *plan, OpfAccess *access, gsize size,
                         GError **error)
{
  gsize for_tasks = MAX(CLAMP(size / 8, SMALLEST_TASK_RING, TASK_RING_BYTES), (gsize)getpagesize());
  gsize asked_wakeup = plan->options->wakeup_kib * OPF_KIB;
  gsize wakeup = asked_wakeup ? MIN(asked_wakeup, size / 2) : usual_wakeup(size);
  gboolean samples = !plan->options->count_only;
  gboolean has_doorbell = plan->doorbell != OPF_NONE;
  guint64 locked = (for_tasks + (gsize)getpagesize()) * plan->online_cpus->len +
                   (samples ? (size + (gsize)getpagesize()) * plan->cpus->len : 0) +
                   (has_doorbell ? 2 * (gsize)getpagesize() * plan->cpus->len : 0);
  gsize for_switches = opf_plan_follows_switches(plan) ? switch_ring_size(plan, size, locked) : 0;

  locked += for_switches ? (for_switches + (gsize)getpagesize()) * plan->cpus->len : 0;
  g_array_set_size(rings->rings, 0);
  /* Counting opens no file, so it has no cause to wake up and disturb what it counts. */
  return locked <= plan->machine.lockable_bytes &&
         add_rings(rings, access, plan->online_cpus, OPF_RING_TASKS, for_tasks,
                   samples ? task_wakeup(plan) : for_tasks / 8, error) &&
         (!samples ||
          add_rings(rings, access, plan->cpus, OPF_RING_SAMPLES, size, wakeup, error)) &&
         (!for_switches ||
          add_rings(rings, access, plan->cpus, OPF_RING_SWITCHES, for_switches,
                    plan->wait_event == OPF_NONE ? for_switches / 4 : for_switches, error)) &&
         (!has_doorbell ||
          add_rings(rings, access, plan->cpus, OPF_RING_DOORBELL, (gsize)getpagesize(), 1, error));
}

static void adapt_plan(OpfPlan *plan, gsize size, gboolean shrunk, OpfControl *control,
                       OpfBuilder *builder)
{
  gboolean copies = plan->call_graph == OPF_CALL_GRAPH_DWARF;
  /* A size that the user chose stays as long as the ring has room for a few samples. */
  guint32 largest = (guint32)(size / (plan->options->stack_bytes ? 4 : FEWEST_COPIES));

  if (shrunk && plan->options->ring_kib)
    opf_control_notice(control, builder, NULL, "small-rings %zu", size / OPF_KIB);
  if (copies && plan->stack_bytes > largest) {
    plan->stack_bytes = largest;
    opf_control_notice(control, builder, NULL,
                       shrunk ? "small-stack-copies/memory %u" : "small-stack-copies/rings %u",
                       largest);
  }
  opf_control_log(control, _("Rings have %zu KiB, and stack copies %u bytes"), size / OPF_KIB,
                  copies ? plan->stack_bytes : 0);
}

static void get_ready(OpfRings *rings, const OpfPlan *plan)
{
  gsize stack_bytes = plan->call_graph == OPF_CALL_GRAPH_DWARF ? plan->stack_bytes : 0;

  for (guint i = 0; i < OPF_N_RING_READERS; i++)
    rings->readers[i].heap = g_new(Ring *, rings->rings->len);
  for (guint i = 0; i < rings->rings->len; i++) {
    Ring *ring = &g_array_index(rings->rings, Ring, i);
    if (ring->kind != OPF_RING_TASKS)
      ring->record_size = ring->kind == OPF_RING_SWITCHES
                              ? SWITCH_RECORD_BYTES
                              : stack_bytes + SAMPLE_BYTES_WITHOUT_STACK;
  }
}

static OpfRingView view_of(const Ring *ring)
{
  return (OpfRingView){ring->control, ring->data, ring->size, ring->wakeup, ring->cpu};
}

static void spill_if_short(OpfRings *rings, const OpfPlan *plan, gsize size)
{
  guint64 lifetime = size * OPF_NS_PER_SECOND / MAX(opf_attributes_bytes_per_second(plan), 1);

  if (lifetime >= SAFE_LIFETIME || plan->options->ring_kib)
    return;
  rings->spiller = opf_spiller_new(lifetime);
  for (guint i = 0; i < rings->rings->len; i++) {
    Ring *ring = &g_array_index(rings->rings, Ring, i);
    if (ring->kind == OPF_RING_SAMPLES)
      ring->spill = opf_spiller_add(rings->spiller, view_of(ring), ring->record_size);
  }
}

OpfRings *opf_rings_new(OpfPlan *plan, OpfAccess *access, OpfControl *control, OpfBuilder *builder,
                        GError **error)
{
  OpfRings *rings = g_new0(OpfRings, 1);
  gsize wanted = wanted_size(plan);
  GError *cause = NULL;

  rings->rings = g_array_new(FALSE, FALSE, sizeof(Ring));
  g_array_set_clear_func(rings->rings, clear_ring);
  if (plan->without_events)
    return rings;
  /* The user's other recordings share the allowance, so only trying tells. */
  for (gsize size = wanted; !cause && size >= MAX(SMALLEST_SAMPLE_RING, (gsize)getpagesize());
       size /= 2) {
    if (try_size(rings, plan, access, size, &cause)) {
      if (!plan->options->count_only)
        adapt_plan(plan, size, size < wanted, control, builder);
      get_ready(rings, plan);
      spill_if_short(rings, plan, size);
      return rings;
    }
  }
  if (cause)
    g_propagate_error(error, cause);
  else
    opf_fail(error, OPF_ERROR_LIMIT,
             _("There is too little locked memory for the kernel’s buffers. End your other "
               "recordings, or raise “ulimit -l” or kernel.perf_event_mlock_kb"));
  opf_rings_free(rings);
  return NULL;
}

void opf_rings_free(OpfRings *rings)
{
  g_clear_pointer(&rings->spiller, opf_spiller_free);
  g_array_unref(rings->rings);
  for (guint i = 0; i < OPF_N_RING_READERS; i++)
    g_free(rings->readers[i].heap);
  g_free(rings);
}

static const Ring *find_ring(const OpfRings *rings, OpfRingKind kind, guint32 cpu)
{
  for (guint i = 0; i < rings->rings->len; i++) {
    const Ring *ring = &g_array_index(rings->rings, Ring, i);
    if (ring->kind == kind && ring->cpu == cpu)
      return ring;
  }
  return NULL;
}

int opf_rings_fd(const OpfRings *rings, OpfRingKind kind, guint32 cpu)
{
  const Ring *ring = find_ring(rings, kind, cpu);
  return ring ? ring->fd : -1;
}

OpfRingView opf_rings_view(const OpfRings *rings, OpfRingKind kind, guint32 cpu)
{
  const Ring *ring = find_ring(rings, kind, cpu);

  g_assert(ring);
  return view_of(ring);
}

void opf_rings_watch(const OpfRings *rings, OpfRingReader reader, GArray *watched)
{
  for (guint i = 0; i < rings->rings->len; i++) {
    const Ring *ring = &g_array_index(rings->rings, Ring, i);
    if (reader_of(ring) == reader)
      g_array_append_vals(watched, &(struct pollfd){ring->fd, POLLIN}, 1);
  }
}

gboolean opf_rings_hold_tasks(const OpfRings *rings)
{
  for (guint i = 0; i < rings->rings->len; i++) {
    const Ring *ring = &g_array_index(rings->rings, Ring, i);
    if (ring->kind == OPF_RING_TASKS &&
        __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) !=
            __atomic_load_n(&ring->control->data_tail, __ATOMIC_RELAXED))
      return TRUE;
  }
  return FALSE;
}

/* Gives the kernel the room before `tail`, and returns where its room had ended. */
static guint64 pass_tail(Ring *ring)
{
  guint64 before = ring->released;

  ring->released = ring->tail;
  if (ring->spill)
    return opf_spill_release(ring->spill, ring->tail);
  __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
  return before;
}

gboolean opf_rings_discard(OpfRings *rings, OpfRingReader who)
{
  gboolean had_records = FALSE;

  for (guint i = 0; i < rings->rings->len; i++) {
    Ring *ring = &g_array_index(rings->rings, Ring, i);
    if (reader_of(ring) != who)
      continue;
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    had_records |= ring->head != ring->tail;
    ring->tail = ring->head;
    pass_tail(ring);
  }
  return had_records;
}

static struct perf_event_header header_at_tail(const Ring *ring)
{
  struct perf_event_header header;

  if (ring->spill)
    opf_spill_read(ring->spill, ring->tail, &header, sizeof header);
  else
    memcpy(&header, ring->data + (ring->tail & (ring->size - 1)), sizeof header);
  return header;
}

/* The first `size` bytes at the tail, joined up if they run round the end. A spiller may let the
 * kernel write over them at any time, so with one they are always copied. */
static const guint8 *bytes_at_tail(Reader *reader, const Ring *ring, gsize size)
{
  gsize start = ring->tail & (ring->size - 1);
  gsize before_end = ring->size - start;

  if (ring->spill) {
    opf_spill_read(ring->spill, ring->tail, reader->joined, size);
    return reader->joined;
  }
  if (size <= before_end)
    return ring->data + start;
  memcpy(reader->joined, ring->data + start, before_end);
  memcpy(reader->joined + before_end, ring->data, size - before_end);
  return reader->joined;
}

static void fetch_spilled(gsize offset, void *bytes, gsize size, gpointer data)
{
  const Ring *ring = data;
  opf_spill_read(ring->spill, ring->tail + offset, bytes, size);
}

static gboolean decode_at_tail(Reader *reader, Ring *ring, const OpfPerfDecoder *decoder,
                               gsize size, OpfPerfRecord *record)
{
  return ring->spill
             ? opf_perf_fetch_and_decode(decoder, fetch_spilled, ring, reader->joined, size, record)
             : opf_perf_decode(decoder, bytes_at_tail(reader, ring, size), size, record);
}

static gboolean has_next(Reader *reader, Ring *ring, const OpfPerfDecoder *decoder, guint64 until)
{
  if (ring->tail >= ring->head)
    return FALSE;
  struct perf_event_header header = header_at_tail(ring);
  gsize size = header.size;
  /* Exiting threads write their counts from any CPU, which can garble a ring. */
  if (size < OPF_PERF_HEADER_SIZE || size % sizeof(guint64) != 0 ||
      size > ring->head - ring->tail) {
    ring->tail = ring->head;
    return FALSE;
  }
  if (header.type == PERF_RECORD_SAMPLE)
    size = MIN(size, SAMPLE_IDENTITY_BYTES);
  ring->next_time = opf_perf_decode_time(decoder, bytes_at_tail(reader, ring, size), size);
  /* Waiting for a garbled time would be in vain. */
  return ring->next_time <= until || ring->next_time - until > OPF_NS_PER_SECOND;
}

static void sift_down(Ring **heap, guint length, guint index)
{
  for (guint child; (child = 2 * index + 1) < length; index = child) {
    if (child + 1 < length && heap[child + 1]->next_time < heap[child]->next_time)
      child++;
    if (heap[index]->next_time <= heap[child]->next_time)
      return;
    Ring *later = heap[index];
    heap[index] = heap[child];
    heap[child] = later;
  }
}

/* Another processor wrote the records. The next one mostly has this one's size, and its first and
 * last bytes are read before anything else can be. */
static void prefetch_next(const Ring *ring, gsize size)
{
  guint64 next = ring->tail + size;

  for (gsize offset = 0; offset < MIN(size, PREFETCHED_BYTES); offset += OPF_CACHE_LINE_BYTES)
    __builtin_prefetch(ring->data + ((next + offset) & (ring->size - 1)));
  __builtin_prefetch(ring->data + ((next + size - 1) & (ring->size - 1)));
}

/* Gives the kernel its room back. A ring that is full stays so until this, so a loss is known here
 * before the kernel can report it. */
static void release(Ring *ring)
{
  guint64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);

  if (head + ring->record_size > pass_tail(ring) + ring->size) {
    ring->full_at = ring->full_at ? ring->full_at : head;
    ring->full_until = opf_now();
  }
}

void opf_rings_drain(OpfRings *rings, OpfRingReader who, const OpfPerfDecoder *decoder,
                     guint64 until, void (*visit)(const OpfPerfRecord *record, gpointer data),
                     gpointer data)
{
  Reader *reader = &rings->readers[who];
  guint length = 0;

  for (guint i = 0; i < rings->rings->len; i++) {
    Ring *ring = &g_array_index(rings->rings, Ring, i);
    if (reader_of(ring) != who)
      continue;
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    if (has_next(reader, ring, decoder, until))
      reader->heap[length++] = ring;
  }
  for (guint i = length / 2; i-- > 0;)
    sift_down(reader->heap, length, i);

  while (length > 0) {
    Ring *ring = reader->heap[0];
    gsize size = header_at_tail(ring).size;
    guint64 time = ring->next_time;
    OpfPerfRecord record;

    prefetch_next(ring, size);
    if (decode_at_tail(reader, ring, decoder, size, &record))
      visit(&record, data);
    ring->tail += size;
    gboolean has_more = has_next(reader, ring, decoder, until);
    if (!has_more || ring->tail - ring->released >= RELEASED_BYTES)
      release(ring);
    if (ring->full_at && ring->tail >= ring->full_at) {
      ring->full_at = 0;
      visit(&(OpfPerfRecord){OPF_RECORD_RING_FULL, .time = time, .cpu = (guint16)ring->cpu,
                             .full_until = ring->full_until},
            data);
    }
    if (!has_more)
      reader->heap[0] = reader->heap[--length];
    sift_down(reader->heap, length, 0);
  }
}
