/* Collects the marks, frames, counters and log lines that a launched program sends by Sysprof's
 * collector protocol. */
#include "formats/sysprof/marks.h"

#include <sys/stat.h>

#include "base/fd.h"
#include "base/limits.h"
#include "base/units.h"
#include "formats/sysprof/ring.h"
#include "recorder/process/instruments/instrument.h"
#include "recorder/process/marks/ring-server.h"
#include "recorder/process/marks/senders.h"
#include "recorder/process/marks/variable.h"
#include "recorder/process/proc.h"

/* The rings are read along with the samples, but no more often than this. */
#define READING_INTERVAL (5 * OPF_NS_PER_MS)
/* Quiet rings are looked at only so often. */
#define SWEEP_INTERVAL (200 * OPF_NS_PER_MS)
/* The samples must not wait long, so further rings wait for the next reading. */
#define MOST_BYTES_AT_ONCE (2 * OPF_MAX_MARK_RING_BYTES)
#define MOST_LAST_READINGS 16

typedef struct {
  OpfSysprofRing *ring;
  guint32 number;
  guint64 inode;
  gboolean knows_process;
  OpfProcessId process;
} Source;

/* The records of one ring, up to `end` in the bytes that were read. */
typedef struct {
  Source *source;
  guint end;
  gboolean is_last; /* it then owns the source */
} Batch;

typedef struct {
  OpfRunState *run;
  OpfRingServer *server;
  OpfSysprofMarks *marks;
  guint32 command; /* its pid */
  GQueue sources;  /* the one that was read longest ago comes first */
  guint32 n_rings;
  GByteArray *records;
  GArray *batches;
  guint64 next_reading, next_sweep;
  gboolean is_enabled;
  gboolean has_lost, told_of_losses, told_of_limits, told_of_counters, told_of_times;
} Collector;

static GStrv prepare(const OpfRunState *run, GStrv environment)
{
  if (run->options->no_marks || run->options->count_only ||
      run->plan->target == OPF_TARGET_PROCESSES)
    return environment;

  int number = opf_command_add_socket(run->command);
  g_autofree char *text = g_strdup_printf("%d", number);
  return number < 0 ? environment : g_environ_setenv(environment, OPF_MARKS_VARIABLE, text, TRUE);
}

static gpointer start(OpfRunState *run)
{
  g_auto(OpfFd) socket = run->command ? g_steal_fd(&run->command->socket) : -1;
  OpfRingServer *server = socket >= 0 ? opf_ring_server_new(socket) : NULL;
  if (!server)
    return NULL;

  Collector *collector = g_new(Collector, 1);
  *collector = (Collector){
      run,
      server,
      opf_sysprof_marks_new(run->builder, run->row, run->origin + opf_clock_offset(), TRUE),
      (guint32)run->command->pid,
      .records = g_byte_array_new(),
      .batches = g_array_new(FALSE, FALSE, sizeof(Batch))};
  return collector;
}

static void free_source(gpointer data)
{
  g_autofree Source *source = data;
  opf_sysprof_ring_free(source->ring);
}

static void take_new_rings(Collector *collector)
{
  struct stat status = {0};
  int fd;

  for (guint i = 0; i < OPF_MAX_MARK_RINGS && (fd = opf_ring_server_take(collector->server)) >= 0;
       i++) {
    g_autoptr(OpfSysprofRing) ring = opf_sysprof_ring_new(fd, OPF_MAX_MARK_RING_BYTES);
    if (!ring || collector->sources.length >= OPF_MAX_MARK_RINGS) {
      collector->has_lost = TRUE;
      continue;
    }
    fstat(fd, &status);
    Source source = {g_steal_pointer(&ring), ++collector->n_rings, status.st_ino};
    g_queue_push_tail(&collector->sources, g_memdup2(&source, sizeof source));
  }
  collector->has_lost |= opf_ring_server_has_refused(collector->server);
}

static void read_rings(Collector *collector, gboolean quiet_ones_too)
{
  GByteArray *records = collector->records;

  take_new_rings(collector);
  for (guint n = collector->sources.length; n > 0 && records->len < MOST_BYTES_AT_ONCE; n--) {
    Source *source = g_queue_pop_head(&collector->sources);
    if (!quiet_ones_too && !opf_sysprof_ring_has_news(source->ring)) {
      g_queue_push_tail(&collector->sources, source);
      continue;
    }

    gboolean is_last = opf_sysprof_ring_is_abandoned(source->ring);
    if (!opf_sysprof_ring_read(source->ring, records))
      collector->has_lost |= collector->is_enabled;
    g_array_append_vals(collector->batches, &(Batch){source, records->len, is_last}, 1);
    if (!is_last)
      g_queue_push_tail(&collector->sources, source);
  }
}

static void add_batch(Collector *collector, OpfCursor records, Source *source)
{
  OpfSysprofSender sender = {OPF_NONE, source->number, opf_now() + opf_clock_offset(),
                             !collector->is_enabled};
  OpfSysprofRecord record;

  while (opf_sysprof_next_record(&records, &record)) {
    if (!opf_sysprof_is_for_marks(&record))
      continue;
    if (!source->knows_process)
      source->process =
          opf_find_mark_sender(collector->run, collector->command, record.pid, source->inode);
    source->knows_process = TRUE;
    sender.process = source->process;
    collector->has_lost |= !opf_sysprof_marks_add(collector->marks, &record, &sender);
  }
  collector->has_lost |= records.failed;
}

static gboolean is_news(gboolean is_so, gboolean *was_told)
{
  gboolean is_new = is_so && !*was_told;

  *was_told |= is_so;
  return is_new;
}

static void tell_of_losses(Collector *collector)
{
  OpfSysprofLosses losses = opf_sysprof_marks_losses(collector->marks);
  OpfRunState *run = collector->run;

  if (is_news(collector->has_lost, &collector->told_of_losses))
    opf_control_notice(run->control, run->builder, NULL, "lost-marks/rings");
  if (is_news(losses.past_limits > 0, &collector->told_of_limits))
    opf_control_notice(run->control, run->builder, NULL, "lost-marks/limit %u %u",
                       OPF_MAX_MARKS_OF_NAME, OPF_MAX_MARKS);
  if (is_news(losses.counters > 0, &collector->told_of_counters))
    opf_control_notice(run->control, run->builder, NULL, "lost-marks/counters %u",
                       OPF_MAX_MARK_COUNTERS);
  if (is_news(losses.out_of_time > 0, &collector->told_of_times))
    opf_control_notice(run->control, run->builder, NULL, "lost-marks/times");
}

static void add_records(Collector *collector)
{
  guint start = 0;

  for (guint i = 0; i < collector->batches->len; i++) {
    Batch batch = g_array_index(collector->batches, Batch, i);
    if (batch.end > start)
      add_batch(collector, opf_cursor(collector->records->data + start, batch.end - start),
                batch.source);
    if (batch.is_last)
      free_source(batch.source);
    start = batch.end;
  }
  g_array_set_size(collector->batches, 0);
  g_byte_array_set_size(collector->records, 0);
  tell_of_losses(collector);
}

/* The rings are read before the kernel's records and decoded after them, so that the processes
 * that wrote them are known by then. */
static void begin_drain(gpointer self, guint64 until)
{
  Collector *collector = self;

  if (until < collector->next_reading)
    return;
  collector->next_reading = until + READING_INTERVAL;
  read_rings(collector, until >= collector->next_sweep);
  if (until >= collector->next_sweep)
    collector->next_sweep = until + SWEEP_INTERVAL;
}

static void end_drain(gpointer self, guint64 until)
{
  add_records(self);
}

static void withdraw_stale_variables(const Collector *collector, gboolean is_last_chance)
{
  const OpfRunState *run = collector->run;
  g_autoptr(GArray) living = opf_perf_session_living(run->session);

  for (guint i = 0; i < living->len; i++) {
    guint32 pid = g_array_index(living, guint32, i);
    if (opf_may_send_marks(run, collector->command, opf_run_find_process(run, pid)))
      opf_marks_variable_withdraw_if_stale(run->command, pid, is_last_chance);
  }
}

static void tick(gpointer self, guint64 now, gboolean writes)
{
  withdraw_stale_variables(self, FALSE);
}

static void stop(gpointer self)
{
  withdraw_stale_variables(self, TRUE);
}

static void set_enabled(gpointer self, gboolean enabled, guint64 now)
{
  Collector *collector = self;

  /* What the rings hold belongs to the time before the change. At the start there is none. */
  for (guint round = 0; collector->next_reading > 0 && round < MOST_LAST_READINGS; round++) {
    read_rings(collector, TRUE);
    gboolean is_all = collector->records->len < MOST_BYTES_AT_ONCE;
    add_records(collector);
    if (is_all)
      break;
  }
  collector->is_enabled = enabled;
}

static void free_collector(gpointer self)
{
  Collector *collector = self;

  opf_ring_server_free(collector->server);
  g_queue_clear_full(&collector->sources, free_source);
  opf_sysprof_marks_free(collector->marks);
  g_byte_array_unref(collector->records);
  g_array_unref(collector->batches);
  g_free(collector);
}

const OpfInstrument opf_marks_instrument = {.prepare = prepare,
                                            .start = start,
                                            .set_enabled = set_enabled,
                                            .begin_drain = begin_drain,
                                            .end_drain = end_drain,
                                            .tick = tick,
                                            .stop = stop,
                                            .free = free_collector};
