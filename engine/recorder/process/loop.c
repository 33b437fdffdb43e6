#include "recorder/process/loop.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/units.h"
#include "recorder/process/attach.h"
#include "recorder/process/proc.h"

/* Names are asked for at one tick and the capture is written at the next, so that a crash costs
 * less than a second. Each waking costs more than the work that it does, so they are few. */
#define TICK (200 * OPF_NS_PER_MS)
#define FIRST_TICK (50 * OPF_NS_PER_MS)
/* A short run gets its names sooner, and a finer chart of the machine's load. */
#define EARLY_TICKS 20
#define HANG_UP_GRACE_MS 1000

enum {
  WATCH_CLIENT,
  WATCH_COMMAND,
  WATCH_BROKER
};

/* The kernel takes its events off a process that gains privilege in an exec, and reports that as an
 * exit before the program's first mapping. */
static void watch_for_privilege(OpfLoop *loop, const OpfPerfRecord *record)
{
  gpointer pid = GUINT_TO_POINTER(record->pid);
  const char *name;

  if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
    g_hash_table_insert(loop->just_executed, pid, g_strdup(record->name));
  else if (record->type == PERF_RECORD_MMAP2)
    g_hash_table_remove(loop->just_executed, pid);
  else if (record->type == PERF_RECORD_EXIT && loop->run->plan->target != OPF_TARGET_SYSTEM &&
           (name = g_hash_table_lookup(loop->just_executed, pid)))
    opf_control_notice(loop->run->control, loop->run->builder, name, "privileged-program %s", name);
}

static void take_record(const OpfPerfRecord *record, gpointer data)
{
  OpfLoop *loop = data;
  OpfRunState *run = loop->run;

  watch_for_privilege(loop, record);
  if (record->type == PERF_RECORD_MMAP2 && run->options->count_only)
    return;
  if (record->type == PERF_RECORD_READ)
    opf_counters_add_exit(run->counters, record);
  else if (record->type == PERF_RECORD_LOST && record->source->attr.task)
    loop->lost_tracking = TRUE;
  else if (record->type != PERF_RECORD_SAMPLE || !opf_meters_is_echo(run->meters, record))
    opf_perf_session_add(run->session, record);
}

void opf_loop_drain(OpfLoop *loop)
{
  loop->now = opf_now();
  opf_perf_session_refresh(loop->run->session, loop->now);
  opf_rings_drain(loop->run->rings, loop->run->meters->decoder, loop->now, take_record, loop);
}

static struct pollfd *watch(const OpfLoop *loop, guint index)
{
  return &g_array_index(loop->watched, struct pollfd, index);
}

void opf_loop_wait_and_drain(OpfLoop *loop, int milliseconds)
{
  const OpfCommand *command = loop->run->command;

  watch(loop, WATCH_COMMAND)->fd = command && command->pid > 0 ? command->link : -1;
  poll(watch(loop, 0), loop->watched->len, milliseconds);
  if (watch(loop, WATCH_CLIENT)->revents)
    loop->requests = opf_control_requests(loop->run->control);
  if (watch(loop, WATCH_BROKER)->revents) {
    loop->broker_died = TRUE;
    opf_fd_clear(&watch(loop, WATCH_BROKER)->fd);
  }
  opf_loop_drain(loop);
}

static void set_enabled(OpfLoop *loop, gboolean enabled)
{
  OpfRunState *run = loop->run;

  if (enabled == loop->enabled)
    return;
  loop->enabled = enabled;
  opf_meters_set_enabled(run->meters, enabled);
  if (enabled && run->options->off_cpu) {
    opf_attach_begin_waits(run->plan, run->session, opf_now());
  } else if (!enabled) {
    opf_loop_drain(loop);
    opf_perf_session_end_waits(run->session, loop->now);
  }
}

gboolean opf_loop_has_lost_track(const OpfLoop *loop)
{
  return loop->lost_tracking || opf_meters_losses(loop->run->meters, TRUE) > 0;
}

GArray *opf_loop_launched_pids(const OpfLoop *loop)
{
  const OpfRunState *run = loop->run;

  if (run->plan->target == OPF_TARGET_COMMAND && !opf_loop_has_lost_track(loop))
    return opf_perf_session_living(run->session);
  if (run->command)
    return opf_proc_descendants((guint32)run->command->keeper);
  return g_array_new(FALSE, FALSE, sizeof(guint32));
}

static gboolean attached_have_ended(const OpfRunState *run)
{
  g_autoptr(GArray) living = opf_perf_session_living(run->session);

  for (guint i = 0; i < living->len; i++)
    for (guint j = 0; j < run->plan->pids->len; j++)
      if (g_array_index(living, guint32, i) == g_array_index(run->plan->pids, guint32, j))
        return FALSE;
  return TRUE;
}

OpfRun opf_loop_current_row(const OpfLoop *loop)
{
  const OpfRunState *run = loop->run;
  OpfRun row = *(const OpfRun *)opf_builder_row(run->builder, OPF_TABLE_RUNS, run->row);
  OpfPerfTotals totals = opf_perf_session_totals(run->session);

  row.end = (loop->end ? loop->end : loop->now) - run->origin;
  row.start = MIN(loop->begin - run->origin, row.end);
  row.lost_samples = MAX(row.lost_samples, totals.lost_samples);
  row.throttles = totals.throttles;
  return row;
}

void opf_loop_write_capture(OpfLoop *loop, const OpfRun *row)
{
  OpfRunState *run = loop->run;

  opf_builder_set(run->builder, OPF_TABLE_RUNS, run->row, row);
  g_autoptr(OpfProfile) snapshot = opf_builder_snapshot(run->builder);
  opf_builder_drop_samples(run->builder);
  opf_sink_add(run->sink, snapshot);
}

void opf_loop_update(OpfLoop *loop)
{
  OpfRunState *run = loop->run;
  OpfRun row = opf_loop_current_row(loop);
  OpfRecordStatus *status = &loop->status;
  guint64 samples = opf_perf_session_totals(run->session).samples;

  opf_loop_write_capture(loop, &row);
  status->samples_per_second = (double)(samples - status->samples) * OPF_NS_PER_SECOND /
                               (double)MAX(loop->now - loop->status_time, 1);
  loop->status_time = loop->now;
  status->samples = samples;
  status->elapsed = row.end - row.start;
  status->lost_samples = row.lost_samples;
  status->size = opf_sink_size(run->sink);
  status->paused = loop->requests.paused;
  status->finishing = loop->end != 0;
  if (loop->announced)
    opf_control_status(run->control, status);
}

void opf_loop_announce(OpfLoop *loop)
{
  const char *path = loop->announced ? NULL : opf_sink_path(loop->run->sink);

  if (path) {
    opf_control_started(loop->run->control, path);
    loop->announced = TRUE;
  }
}

static void read_load(OpfLoop *loop)
{
  if (!loop->run->options->count_only)
    opf_load_meter_read(&loop->load, loop->run->builder, loop->run->row,
                        loop->now - loop->run->origin);
}

static void tick(OpfLoop *loop)
{
  OpfNamer *namer = opf_perf_session_namer(loop->run->session);
  gboolean is_early = loop->n_ticks < EARLY_TICKS, writes = loop->n_ticks++ % 2 == 0;

  if (is_early || !writes)
    opf_namer_advance(namer);
  else
    opf_namer_apply(namer);
  if (is_early || writes)
    read_load(loop);
  if (writes)
    opf_loop_update(loop);
  loop->next_tick = MAX(loop->next_tick, loop->now) + TICK;
}

/* A tick that is nearly due shares a waking that there is anyway. */
static gboolean is_time_to_tick(const OpfLoop *loop)
{
  return loop->now + (loop->n_ticks < EARLY_TICKS ? 0 : TICK / 2) >= loop->next_tick;
}

static int time_to_wait(const OpfLoop *loop)
{
  guint64 until = MIN(loop->next_tick, loop->deadline);
  guint64 now = opf_now();

  if (!loop->announced)
    return OPF_SHORT_WAIT_MS;
  if (now < loop->begin)
    until = MIN(until, loop->begin);
  return until > now ? (int)((until - now + OPF_NS_PER_MS - 1) / OPF_NS_PER_MS) : 0;
}

/* A window that goes hangs up its terminal, and Ctrl+C on the client's terminal reaches the command
 * too. Either may end the command before the socket tells. */
static gboolean ended_with_client(OpfLoop *loop)
{
  OpfControl *control = loop->run->control;
  int status = loop->run->command->wait_status;
  int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

  if (number != SIGHUP && (number != SIGINT || loop->run->request->own_terminal))
    return FALSE;
  if (!loop->requests.stop)
    poll(&(struct pollfd){opf_control_fd(control), POLLIN}, 1, HANG_UP_GRACE_MS);
  loop->requests = opf_control_requests(control);
  return loop->requests.stop;
}

void opf_loop_record(OpfLoop *loop)
{
  OpfRunState *run = loop->run;

  while (!loop->stopped) {
    opf_loop_wait_and_drain(loop, time_to_wait(loop));
    if (run->command && opf_command_poll(run->command)) {
      loop->stopped = run->command->lost_keeper || ended_with_client(loop);
      break;
    }
    opf_loop_announce(loop);
    set_enabled(loop, loop->now >= loop->begin && !loop->requests.paused);
    if (is_time_to_tick(loop)) {
      tick(loop);
      if (run->plan->target == OPF_TARGET_PROCESSES && attached_have_ended(run)) {
        /* A command that only timed the recording is ended by us, and is not to blame. */
        loop->stopped = run->command != NULL;
        break;
      }
    }
    loop->stopped = loop->requests.stop || loop->now >= loop->deadline || loop->broker_died ||
                    opf_sink_has_failed(run->sink);
  }
  loop->end = opf_now();
  set_enabled(loop, FALSE);
  opf_loop_drain(loop);
  read_load(loop);
}

void opf_loop_begin(OpfLoop *loop, OpfRunState *run)
{
  const OpfRecordOptions *options = run->options;
  const struct pollfd first[] = {[WATCH_CLIENT] = {opf_control_fd(run->control), POLLIN},
                                 [WATCH_COMMAND] = {-1, POLLIN},
                                 [WATCH_BROKER] = {opf_access_watch_broker(run->access)}};

  *loop = (OpfLoop){run, g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
                    g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  loop->load = opf_load_meter();
  g_array_append_vals(loop->watched, first, G_N_ELEMENTS(first));
  opf_rings_watch(run->rings, loop->watched);
  loop->requests = opf_control_requests(run->control);
  loop->enabled = options->delay == 0;
  loop->status_time = run->start;
  loop->begin = run->start + (guint64)(options->delay * OPF_NS_PER_SECOND);
  loop->deadline = options->duration > 0
                       ? loop->begin + (guint64)(options->duration * OPF_NS_PER_SECOND)
                       : G_MAXUINT64;
  loop->next_tick = run->start + FIRST_TICK;
  if (loop->enabled && options->off_cpu)
    opf_attach_begin_waits(run->plan, run->session, run->start);
  opf_loop_drain(loop);
  read_load(loop);
  opf_loop_update(loop);
}

void opf_loop_clear(OpfLoop *loop)
{
  opf_load_meter_clear(&loop->load);
  opf_fd_clear(&watch(loop, WATCH_BROKER)->fd);
  g_array_unref(loop->watched);
  g_hash_table_unref(loop->just_executed);
}
