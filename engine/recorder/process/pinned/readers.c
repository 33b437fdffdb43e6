#include "recorder/process/pinned/readers.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/limits.h"
#include "recorder/process/pinned/detour.h"
#include "recorder/process/pinned/stillness.h"
#include "recorder/process/scheduling.h"

/* A ring's rule for waking is fixed when it is made, but an event's signal can be turned on and off
 * at any time. This one does no harm to a thread that does not expect it. */
#define WAKING_SIGNAL SIGURG
/* A reader that comes late takes only the last few samples. */
#define MOST_SAMPLES_AT_ONCE 4
/* A CPU counts as the program's if it has had a sample in about so long. */
#define BUSY_TIME (10 * OPF_NS_PER_MS)

typedef struct {
  OpfPinnedReaders *readers;
  OpfRingView ring;
  guint64 position;   /* in the ring, of the first record that it has not seen */
  guint64 alarmed_at; /* the ring's tail at its last alarm, plus one */
  GThread *thread;
  pthread_t handle;
  guint32 tid;
  gint is_waiting; /* `handle` and `tid` are set */
  gint was_woken;  /* since room was last made */
} Reader;

struct OpfPinnedReaders {
  OpfMeters *meters;
  OpfReadings *readings;
  OpfStillness *stillness;
  int alarm;
  gboolean may_start, is_wanted, is_on;
  gint ends;
  OpfDetour detour;
  guint64 room_made_at;
  guint n_readers; /* that were started */
  Reader readers[];
};

static gboolean takes_samples(const OpfMeters *meters, const OpfOpenEvent *event)
{
  OpfMeterRole role = opf_plan_meter(meters->plan, event->meter)->role;
  return role == OPF_METER_SAMPLES || role == OPF_METER_DENSE_SAMPLES;
}

typedef struct {
  OpfStillness *stillness;
  gboolean is_newest;
} Trial;

static void judge(const OpfPerfRecord *sample, OpfStillReading *reading, gpointer data)
{
  const Trial *trial = data;

  reading->time = opf_now();
  reading->is_proven = opf_stillness_is_proven(trial->stillness, sample, trial->is_newest);
}

/* Moves up to the ring's head. Returns how many samples it passed, and where the last ones are. */
static guint find_samples(Reader *reader, guint64 positions[MOST_SAMPLES_AT_ONCE])
{
  guint64 at = MAX(reader->position, opf_ring_view_tail(&reader->ring));
  struct perf_event_header header;
  guint count = 0;

  reader->position = opf_ring_view_head(&reader->ring);
  for (; at < reader->position; at += header.size) {
    opf_ring_view_copy(&reader->ring, at, &header, sizeof header);
    if (header.size < sizeof header)
      break;
    if (header.type == PERF_RECORD_SAMPLE)
      positions[count++ % MOST_SAMPLES_AT_ONCE] = at;
  }
  return count;
}

/* Returns whether a drain is due. */
static gboolean read_at_samples(Reader *reader, guint8 *joined)
{
  const OpfPinnedReaders *readers = reader->readers;
  guint64 positions[MOST_SAMPLES_AT_ONCE], passed = 0;
  guint count = find_samples(reader, positions);
  gboolean holds_much = FALSE;

  for (guint i = count - MIN(count, MOST_SAMPLES_AT_ONCE); i < count; i++) {
    gsize size;
    const guint8 *bytes =
        opf_ring_view_record(&reader->ring, positions[i % MOST_SAMPLES_AT_ONCE], joined, &size);
    OpfPerfRecord sample;

    if (!opf_perf_decode(readers->meters->decoder, bytes, size, &sample) ||
        sample.type != PERF_RECORD_SAMPLE || sample.cpu != reader->ring.cpu)
      continue;
    if (!sample.source->marks_waits)
      holds_much |= opf_readings_take(readers->readings, &sample, judge,
                                      &(Trial){readers->stillness, i + 1 == count});
    passed = MAX(passed, sample.time);
  }
  if (passed)
    opf_readings_pass(readers->readings, reader->ring.cpu, passed);
  return holds_much;
}

static void take_place(const Reader *reader)
{
  const OpfMeters *meters = reader->readers->meters;
  const struct f_owner_ex owner = {F_OWNER_TID, gettid()};
  gsize size = CPU_ALLOC_SIZE(reader->ring.cpu + 1);
  g_autofree cpu_set_t *cpus = g_malloc0(size);

  opf_ask_to_preempt();
  CPU_SET_S(reader->ring.cpu, size, cpus);
  sched_setaffinity(0, size, cpus);
  for (guint i = 0; i < meters->events->len; i++) {
    const OpfOpenEvent *event = opf_meters_event(meters, i);
    if (event->cpu == reader->ring.cpu && takes_samples(meters, event) &&
        fcntl(event->fd, F_SETSIG, WAKING_SIGNAL) == 0)
      fcntl(event->fd, F_SETOWN_EX, &owner);
  }
}

static gpointer serve(gpointer data)
{
  Reader *reader = data;
  g_autofree guint8 *joined = g_malloc(G_MAXUINT16);
  sigset_t signals;

  sigemptyset(&signals);
  sigaddset(&signals, WAKING_SIGNAL);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  reader->handle = pthread_self();
  reader->tid = (guint32)gettid();
  g_atomic_int_set(&reader->is_waiting, TRUE);
  take_place(reader);
  while (!g_atomic_int_get(&reader->readers->ends)) {
    sigwaitinfo(&signals, NULL);
    g_atomic_int_set(&reader->was_woken, TRUE);
    gboolean holds_much = read_at_samples(reader, joined);
    guint64 tail = opf_ring_view_tail(&reader->ring);

    if ((holds_much || reader->position >= tail + reader->ring.wakeup) &&
        reader->alarmed_at != tail + 1) {
      reader->alarmed_at = tail + 1;
      eventfd_write(reader->readers->alarm, 1);
    }
  }
  return NULL;
}

static void start_threads(OpfPinnedReaders *readers)
{
  const GArray *cpus = readers->meters->plan->cpus;

  for (; readers->n_readers < cpus->len; readers->n_readers++) {
    Reader *reader = &readers->readers[readers->n_readers];
    guint32 cpu = g_array_index(cpus, guint32, readers->n_readers);

    *reader = (Reader){readers, opf_rings_view(readers->meters->rings, OPF_RING_SAMPLES, cpu)};
    if (!(reader->thread = g_thread_try_new("pinned", serve, reader, NULL)))
      return;
  }
}

/* A signal is sent through the event that was opened, also for the threads that inherited it. */
static void follow_wish(OpfPinnedReaders *readers)
{
  const OpfMeters *meters = readers->meters;
  gboolean is_on = readers->may_start && readers->is_wanted;

  if (is_on)
    start_threads(readers);
  is_on &= readers->n_readers == meters->plan->cpus->len;
  if (is_on == readers->is_on)
    return;
  readers->is_on = is_on;
  for (guint i = 0; i < meters->events->len; i++)
    if (takes_samples(meters, opf_meters_event(meters, i)))
      fcntl(opf_meters_event(meters, i)->fd, F_SETFL, is_on ? O_ASYNC : 0);
  /* The thread that polls the rings may be asleep while a relay drains. */
  eventfd_write(readers->alarm, 1);
}

static void set_wanted(gboolean wanted, gpointer data)
{
  OpfPinnedReaders *readers = data;

  readers->is_wanted = wanted;
  follow_wish(readers);
}

OpfPinnedReaders *opf_pinned_readers_new(OpfMeters *meters, int alarm)
{
  const GArray *cpus = meters->plan->cpus;
  OpfPinnedReaders *readers = g_malloc0(sizeof *readers + cpus->len * sizeof(Reader));
  guint n_cpus = 0;

  for (guint i = 0; i < cpus->len; i++)
    n_cpus = MAX(n_cpus, g_array_index(cpus, guint32, i) + 1);
  readers->meters = meters;
  readers->readings = opf_readings_new(n_cpus, set_wanted, readers);
  readers->stillness = opf_stillness_new(meters->plan, meters->rings);
  readers->alarm = alarm;
  opf_detour_init(&readers->detour);
  return readers;
}

void opf_pinned_readers_make_room(OpfPinnedReaders *readers, guint64 now)
{
  if (readers->n_readers == 0 || now - readers->room_made_at < BUSY_TIME)
    return;
  g_autofree guint32 *tids = g_new(guint32, readers->n_readers);
  cpu_set_t busy = {0};

  for (guint i = 0; i < readers->n_readers; i++) {
    Reader *reader = &readers->readers[i];
    if (!g_atomic_int_get(&reader->is_waiting))
      return;
    tids[i] = reader->tid;
    if (g_atomic_int_exchange(&reader->was_woken, FALSE))
      CPU_SET(reader->ring.cpu, &busy);
  }
  readers->room_made_at = now;
  opf_detour_avoid(&readers->detour, &busy, tids, readers->n_readers);
}

void opf_pinned_readers_stop(OpfPinnedReaders *readers)
{
  readers->may_start = FALSE;
  follow_wish(readers);
  /* A thread that is not yet waiting sees this before it does. */
  g_atomic_int_set(&readers->ends, TRUE);
  for (guint i = 0; i < readers->n_readers; i++)
    if (g_atomic_int_get(&readers->readers[i].is_waiting))
      pthread_kill(readers->readers[i].handle, WAKING_SIGNAL);
  for (guint i = 0; i < readers->n_readers; i++)
    g_thread_join(readers->readers[i].thread);
  readers->n_readers = 0;
  /* The next run's command would inherit the detour. */
  opf_detour_avoid(&readers->detour, &(cpu_set_t){0}, NULL, 0);
}

void opf_pinned_readers_free(OpfPinnedReaders *readers)
{
  opf_pinned_readers_stop(readers);
  opf_readings_free(readers->readings);
  opf_stillness_free(readers->stillness);
  g_free(readers);
}

OpfReadings *opf_pinned_readers_readings(const OpfPinnedReaders *readers)
{
  return readers->readings;
}

void opf_pinned_readers_start(OpfPinnedReaders *readers)
{
  const OpfPlan *plan = readers->meters->plan;

  readers->may_start = !plan->options->count_only && !plan->without_events &&
                       plan->call_graph != OPF_CALL_GRAPH_NONE;
  follow_wish(readers);
}

guint opf_pinned_readers_allowed_cpus(const OpfPinnedReaders *readers)
{
  return (guint)CPU_COUNT(&readers->detour.allowed);
}

gboolean opf_pinned_readers_are_on(const OpfPinnedReaders *readers)
{
  return readers->is_on;
}
