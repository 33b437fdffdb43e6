#include "recorder/process/wakeups/tracer.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "base/id-map.h"
#include "base/limits.h"
#include "base/units.h"
#include "recorder/process/scheduling.h"
#include "recorder/process/small-ring.h"
#include "recorder/process/wakeups/events.h"
#include "recorder/process/wakeups/kernel-tid.h"
#include "timing/cpu-history.h"

#define ROOMY_RING (128 * OPF_KIB)
#define SMALL_RING (32 * OPF_KIB)
#define MANY_CPUS 4
#define WAKEUP_BYTES (8 * OPF_KIB)
#define MOST_DESCRIPTORS 2048
/* For one thread, between two fetches. */
#define MOST_NOTES 30000
/* Two records of one switch, or a waking that overtakes the switch to sleep, are closer. */
#define SAME_MOMENT (50 * (guint64)OPF_NS_PER_US)

/* A waking, or the moment at which the thread got a CPU. */
typedef struct {
  guint64 time;
  gboolean is_waking, is_by_interrupt;
  guint32 waker;
  OpfCpuHistory before;
} Note;

typedef struct {
  guint32 tid;
  OpfTidProbe *probe; /* until its events can be opened */
  GArray *fds, *ids;
  GArray *incoming; /* of Note; the lock guards it */
  GArray *notes;    /* the main thread's, in the order of time */
  guint n_used;     /* of them */
} Target;

typedef struct {
  OpfTracer *tracer;
  guint32 number;
  OpfSmallRing ring;
  OpfCpuHistory history;
} Cpu;

struct OpfTracer {
  OpfAccess *access;
  guint64 tracepoint;
  OpfFd holder;             /* keeps the tracepoint on, as switching it takes long */
  OpfTidProbe *spare_probe; /* likewise, or NULL */
  OpfFd nudge;
  GThread *thread;

  GMutex lock;
  GArray *cpus;
  GHashTable *targets;  /* by tid */
  GHashTable *by_id[2]; /* the same by the ids of their events: for threads, and interrupts */
};

static void add_note(Target *target, const Note *note)
{
  if (target->incoming->len < MOST_NOTES)
    g_array_append_vals(target->incoming, note, 1);
}

static void take_switch(Cpu *cpu, const OpfWakeupRecord *record)
{
  if (cpu->history.since && cpu->history.tid == record->tid)
    return;
  opf_cpu_history_switch(&cpu->history, record->time, record->previous, record->tid);

  Target *target = g_hash_table_lookup(cpu->tracer->targets, GUINT_TO_POINTER(record->tid));
  if (target)
    add_note(target, &(Note){record->time, .before = cpu->history});
}

static void take_record(const void *bytes, gsize size, gpointer data)
{
  Cpu *cpu = data;
  OpfWakeupRecord record = opf_wakeup_record_read(bytes, size);

  if (record.kind == OPF_WAKEUP_RECORD_SWITCH)
    take_switch(cpu, &record);
  for (guint i = 0; record.kind == OPF_WAKEUP_RECORD_WAKING && i < 2; i++) {
    Target *target = g_hash_table_lookup(cpu->tracer->by_id[i], GSIZE_TO_POINTER(record.id));
    if (target && target->tid != record.tid)
      add_note(target, &(Note){record.time, TRUE, i > 0, record.tid});
  }
}

/* Call it with the lock. */
static void drain(OpfTracer *tracer)
{
  for (guint i = 0; i < tracer->cpus->len; i++) {
    Cpu *cpu = &g_array_index(tracer->cpus, Cpu, i);
    if (!opf_small_ring_drain(&cpu->ring, take_record, cpu))
      cpu->history = (OpfCpuHistory){0};
  }
}

static gpointer follow(gpointer data)
{
  OpfTracer *tracer = data;
  guint n_cpus = tracer->cpus->len;
  g_autofree struct pollfd *polled = g_new(struct pollfd, n_cpus + 1);

  for (guint i = 0; i < n_cpus; i++)
    polled[i] = (struct pollfd){g_array_index(tracer->cpus, Cpu, i).ring.fd, POLLIN};
  polled[n_cpus] = (struct pollfd){tracer->nudge, POLLIN};
  opf_ask_for_prompt_service();
  while (!polled[n_cpus].revents) {
    poll(polled, n_cpus + 1, -1);
    g_mutex_lock(&tracer->lock);
    drain(tracer);
    g_mutex_unlock(&tracer->lock);
  }
  return NULL;
}

static void free_target(gpointer data)
{
  g_autofree Target *target = data;

  for (guint i = 0; i < target->fds->len; i++)
    close(g_array_index(target->fds, int, i));
  g_clear_pointer(&target->probe, opf_tid_probe_free);
  g_array_unref(target->fds);
  g_array_unref(target->ids);
  g_array_unref(target->incoming);
  g_array_unref(target->notes);
}

static gboolean open_cpus(OpfTracer *tracer, const GArray *numbers, GError **error)
{
  for (guint i = 0; i < numbers->len; i++) {
    Cpu cpu = {tracer, g_array_index(numbers, guint32, i)};
    int fd = opf_cpu_switches_open(tracer->access, cpu.number, WAKEUP_BYTES, error);

    if (fd < 0 ||
        !opf_small_ring_open(&cpu.ring, fd, numbers->len > MANY_CPUS ? SMALL_RING : ROOMY_RING))
      return FALSE;
    g_array_append_val(tracer->cpus, cpu);
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
  }
  return TRUE;
}

OpfTracer *opf_tracer_new(OpfAccess *access, const GArray *cpus, GError **error)
{
  OpfTracer *tracer = g_new(OpfTracer, 1);

  *tracer = (OpfTracer){access,
                        .holder = -1,
                        .nudge = eventfd(0, EFD_CLOEXEC),
                        .cpus = g_array_new(FALSE, FALSE, sizeof(Cpu)),
                        .targets = g_hash_table_new_full(NULL, NULL, NULL, free_target),
                        .by_id = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)}};
  g_mutex_init(&tracer->lock);
  if (open_cpus(tracer, cpus, error) && opf_waking_find(access, &tracer->tracepoint, error))
    tracer->holder = opf_waking_open(access, tracer->tracepoint, 0, g_array_index(cpus, guint32, 0),
                                     FALSE, error);
  if (tracer->holder < 0)
    g_clear_pointer(&tracer, opf_tracer_free);
  else
    tracer->thread = g_thread_new("tracer", follow, tracer);
  return tracer;
}

void opf_tracer_free(OpfTracer *tracer)
{
  eventfd_write(tracer->nudge, 1);
  g_clear_pointer(&tracer->thread, g_thread_join);
  g_hash_table_unref(tracer->targets);
  for (guint i = 0; i < G_N_ELEMENTS(tracer->by_id); i++)
    g_hash_table_unref(tracer->by_id[i]);
  for (guint i = 0; i < tracer->cpus->len; i++)
    opf_small_ring_close(&g_array_index(tracer->cpus, Cpu, i).ring);
  g_array_unref(tracer->cpus);
  g_clear_pointer(&tracer->spare_probe, opf_tid_probe_free);
  opf_fd_clear(&tracer->holder);
  opf_fd_clear(&tracer->nudge);
  g_mutex_clear(&tracer->lock);
  g_free(tracer);
}

static gpointer id_at(const Target *target, guint index)
{
  return GSIZE_TO_POINTER(g_array_index(target->ids, guint64, index));
}

/* Each CPU has two events, and the second is for interrupts. */
static void open_target(OpfTracer *tracer, Target *target, guint32 kernel_tid)
{
  for (guint i = 0; i < 2 * tracer->cpus->len; i++) {
    const Cpu *cpu = &g_array_index(tracer->cpus, Cpu, i / 2);
    int fd = opf_waking_open(tracer->access, tracer->tracepoint, kernel_tid, cpu->number, i % 2 > 0,
                             NULL);
    guint64 id = 0;

    if (fd < 0)
      return;
    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring.fd);
    ioctl(fd, PERF_EVENT_IOC_ID, &id);
    g_array_append_val(target->fds, fd);
    g_array_append_val(target->ids, id);
  }
  g_mutex_lock(&tracer->lock);
  for (guint i = 0; i < target->ids->len; i++)
    g_hash_table_insert(tracer->by_id[i % 2], id_at(target, i), target);
  g_mutex_unlock(&tracer->lock);
  for (guint i = 0; i < target->fds->len; i++)
    ioctl(g_array_index(target->fds, int, i), PERF_EVENT_IOC_ENABLE, 0);
}

static void open_if_probed(OpfTracer *tracer, Target *target)
{
  guint32 kernel_tid = target->probe ? opf_tid_probe_read(target->probe) : 0;

  if (kernel_tid == 0)
    return;
  if (!tracer->spare_probe)
    tracer->spare_probe = g_steal_pointer(&target->probe);
  g_clear_pointer(&target->probe, opf_tid_probe_free);
  open_target(tracer, target, kernel_tid);
}

gboolean opf_tracer_add(OpfTracer *tracer, guint32 tid)
{
  guint n_targets = g_hash_table_size(tracer->targets);

  if (n_targets >= OPF_MAX_WOKEN_THREADS || n_targets * 2 * tracer->cpus->len >= MOST_DESCRIPTORS)
    return FALSE;

  Target *target = g_new(Target, 1);
  *target = (Target){tid,
                     NULL,
                     g_array_new(FALSE, FALSE, sizeof(int)),
                     g_array_new(FALSE, FALSE, sizeof(guint64)),
                     g_array_new(FALSE, FALSE, sizeof(Note)),
                     g_array_new(FALSE, FALSE, sizeof(Note))};
  g_mutex_lock(&tracer->lock);
  g_hash_table_insert(tracer->targets, GUINT_TO_POINTER(tid), target);
  g_mutex_unlock(&tracer->lock);
  if (opf_tids_are_the_kernels())
    open_target(tracer, target, tid);
  else
    target->probe = opf_tid_probe_new(tracer->access, tid);
  return TRUE;
}

void opf_tracer_remove(OpfTracer *tracer, guint32 tid)
{
  Target *target = g_hash_table_lookup(tracer->targets, GUINT_TO_POINTER(tid));

  g_mutex_lock(&tracer->lock);
  g_hash_table_steal(tracer->targets, GUINT_TO_POINTER(tid));
  for (guint i = 0; i < target->ids->len; i++)
    g_hash_table_remove(tracer->by_id[i % 2], id_at(target, i));
  g_mutex_unlock(&tracer->lock);
  free_target(target);
}

static int compare_notes(gconstpointer a, gconstpointer b)
{
  guint64 first = ((const Note *)a)->time, second = ((const Note *)b)->time;
  return (first > second) - (first < second);
}

void opf_tracer_fetch(OpfTracer *tracer)
{
  GHashTableIter iterator;
  Target *target;

  g_mutex_lock(&tracer->lock);
  drain(tracer);
  g_hash_table_iter_init(&iterator, tracer->targets);
  while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&target)) {
    /* A thread that is only ever preempted uses none of its notes. */
    guint n_stale = target->notes->len - MIN(target->notes->len, MOST_NOTES);

    g_array_remove_range(target->notes, 0, MAX(target->n_used, n_stale));
    target->n_used = 0;
    g_array_append_vals(target->notes, target->incoming->data, target->incoming->len);
    g_array_set_size(target->incoming, 0);
  }
  g_mutex_unlock(&tracer->lock);

  g_hash_table_iter_init(&iterator, tracer->targets);
  while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&target)) {
    g_array_sort(target->notes, compare_notes);
    open_if_probed(tracer, target);
  }
}

gboolean opf_tracer_find(OpfTracer *tracer, guint32 tid, guint64 slept, guint64 ran,
                         OpfWakeup *wakeup)
{
  Target *target = g_hash_table_lookup(tracer->targets, GUINT_TO_POINTER(tid));
  const Note *waking = NULL, *arrival = NULL;

  for (; target->n_used < target->notes->len; target->n_used++) {
    const Note *note = &g_array_index(target->notes, Note, target->n_used);

    if (note->time > ran + (note->is_waking || arrival ? 0 : SAME_MOMENT))
      break;
    if (note->is_waking && note->time + SAME_MOMENT >= slept) {
      waking = note;
      arrival = NULL;
    } else if (!note->is_waking && note->time >= slept) {
      arrival = note;
    }
  }
  if (waking)
    *wakeup =
        (OpfWakeup){waking->time, waking->is_by_interrupt, waking->waker,
                    arrival ? opf_cpu_history_occupant(&arrival->before, waking->time) : OPF_NONE};
  return waking != NULL;
}
