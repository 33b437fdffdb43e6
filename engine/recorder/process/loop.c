#include "recorder/process/loop.h"

#include <signal.h>
#include <sys/eventfd.h>

#include "base/fd.h"
#include "base/units.h"
#include "recorder/process/instruments/instruments.h"
#include "recorder/process/proc.h"

/* The capture is written at every other tick, so that a crash costs less than a second. Each waking
 * costs more than the work that it does, so they are few. */
#define TICK (200 * OPF_NS_PER_MS)
#define FIRST_TICK (50 * OPF_NS_PER_MS)
/* So many ticks come on time, as a short run has no others. */
#define EARLY_TICKS 20
/* For what no descriptor reports. */
#define SHORT_WAIT_MS 5
/* A pinned reader gives no alarm while a real-time thread keeps it from its CPU. */
#define LONGEST_UNWATCHED_MS 20
#define HANG_UP_GRACE_MS 1000
/* The end of a thread wakes whoever polls a ring, at the program's cost. While threads end in such
 * quick succession, the rings are drained by the clock instead. */
#define CHURN_GAP (250 * OPF_NS_PER_US)
#define CHURN_MEMORY (2 * OPF_NS_PER_MS)
#define CHURN_WAIT_MS 1

enum {
  WATCH_CLIENT,
  WATCH_COMMAND,
  WATCH_BROKER,
  WATCH_ALARM,
  WATCH_RINGS
};

static void take_record(const OpfPerfRecord *record, gpointer data)
{
  OpfLoop *loop = data;

  loop->lost_tracking |= record->type == PERF_RECORD_LOST && record->source->attr.task;
  if (record->type == PERF_RECORD_EXIT && record->pid != record->tid) {
    if (record->time - loop->last_thread_end < CHURN_GAP)
      loop->churn_until = record->time + CHURN_MEMORY;
    loop->last_thread_end = record->time;
  }
  opf_instruments_take(loop->run->instruments, record);
}

void opf_loop_drain(OpfLoop *loop)
{
  OpfRunState *run = loop->run;

  loop->now = opf_now();
  opf_instruments_begin_drain(run->instruments, loop->now);
  opf_drain_until(loop->drain, loop->now);
  opf_instruments_end_drain(run->instruments, loop->now);
  opf_readings_end_drain(run->readings, loop->now);
  opf_pinned_readers_make_room(run->pinned, loop->now);
  if (run->plan->target != OPF_TARGET_SYSTEM && !run->options->count_only)
    opf_relay_set_load(loop->relay,
                       opf_perf_session_totals(run->session).n_living / run->plan->cpus->len);
}

static void drain_in_turn(gpointer loop)
{
  opf_loop_drain(loop);
}

static struct pollfd *watch(const OpfLoop *loop, guint index)
{
  return &g_array_index(loop->watched, struct pollfd, index);
}

static void wait_and_drain(OpfLoop *loop, int milliseconds)
{
  const OpfCommand *command = loop->run->command;
  const OpfPlan *plan = loop->run->plan;
  /* The stacks of switches wake no pinned reader, so none would see them fill a ring. */
  guint n_unwatched =
      opf_pinned_readers_are_on(loop->run->pinned) && !plan->marks_waits ? plan->cpus->len : 0;

  if (n_unwatched > 0)
    milliseconds = MIN(milliseconds, LONGEST_UNWATCHED_MS);
  if (loop->now < loop->churn_until) {
    n_unwatched = loop->watched->len - WATCH_RINGS;
    milliseconds = MIN(milliseconds, CHURN_WAIT_MS);
  }
  watch(loop, WATCH_COMMAND)->fd = command && command->pid > 0 ? command->link : -1;
  opf_relay_leave(loop->relay);
  poll(watch(loop, 0), loop->watched->len - n_unwatched, milliseconds);
  opf_relay_enter(loop->relay);
  if (watch(loop, WATCH_CLIENT)->revents)
    loop->requests = opf_control_requests(loop->run->control);
  if (watch(loop, WATCH_ALARM)->revents)
    eventfd_read(loop->run->alarm, &(eventfd_t){0});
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
  guint64 moment = loop->end ? loop->end : opf_now();
  if (!enabled)
    opf_loop_drain(loop);
  opf_instruments_set_enabled(run->instruments, enabled, moment);
}

/* A pause's span grows for as long as it lasts, so that a capture that is cut short has it too. */
static void follow_pause(OpfLoop *loop, gboolean paused, guint64 now)
{
  const OpfRunState *run = loop->run;
  OpfSpan span = {now - run->origin, now - run->origin, run->row,
                  OPF_NONE,          OPF_NONE,          OPF_SPAN_PAUSE};

  if (loop->pause != OPF_NONE) {
    span.start =
        ((const OpfSpan *)opf_builder_row(run->builder, OPF_TABLE_SPANS, loop->pause))->start;
    opf_builder_set(run->builder, OPF_TABLE_SPANS, loop->pause, &span);
  } else if (paused) {
    loop->pause = opf_builder_add(run->builder, OPF_TABLE_SPANS, &span);
  }
  if (!paused)
    loop->pause = OPF_NONE;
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
  row.clock_origin = run->origin + opf_clock_offset() + row.start;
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

static void tick(OpfLoop *loop)
{
  gboolean writes = loop->n_ticks++ % 2 == 0;

  opf_instruments_tick(loop->run->instruments, loop->now, writes);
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
  guint64 due = opf_perf_session_due(loop->run->session);
  guint64 until = MIN(MIN(loop->next_tick, loop->deadline), due);
  guint64 now = opf_now();

  /* A guard can vouch only for processes that are still there. */
  if (!loop->announced || loop->run->guard.allows)
    return SHORT_WAIT_MS;
  if (now < loop->begin)
    until = MIN(until, loop->begin);
  return until > now ? (int)((until - now + OPF_NS_PER_MS - 1) / OPF_NS_PER_MS) : 0;
}

/* A window that goes hangs up its terminal, which may end the command before the socket tells. */
static void await_hang_up(OpfLoop *loop)
{
  const OpfRunState *run = loop->run;

  if (!run->request->own_terminal || run->command->interruption != SIGHUP || loop->requests.stop)
    return;
  poll(&(struct pollfd){opf_control_fd(run->control), POLLIN}, 1, HANG_UP_GRACE_MS);
  loop->requests = opf_control_requests(run->control);
}

void opf_loop_record(OpfLoop *loop)
{
  OpfRunState *run = loop->run;

  while (!loop->stopped) {
    wait_and_drain(loop, time_to_wait(loop));
    if (run->command && opf_command_poll(run->command)) {
      loop->stopped = opf_command_was_interrupted(run->command, run->options->is_repeated);
      await_hang_up(loop);
      break;
    }
    opf_loop_announce(loop);
    set_enabled(loop, loop->now >= loop->begin && !loop->requests.paused);
    follow_pause(loop, loop->now >= loop->begin && loop->requests.paused, loop->now);
    if (is_time_to_tick(loop)) {
      tick(loop);
      if (run->plan->target == OPF_TARGET_PROCESSES && attached_have_ended(run)) {
        /* A command that only timed the recording is ended by us, and is not to blame. */
        loop->stopped = loop->ends_command = run->command != NULL;
        break;
      }
    }
    loop->ends_command =
        (loop->requests.stop && !loop->requests.abandoned) || loop->now >= loop->deadline;
    loop->stopped = loop->ends_command || loop->requests.abandoned || loop->broker_died ||
                    (run->command && run->command->lost_keeper) || opf_sink_has_failed(run->sink);
  }
  loop->end = opf_now();
  set_enabled(loop, FALSE);
  follow_pause(loop, FALSE, loop->end);
  opf_loop_drain(loop);
}

void opf_loop_begin(OpfLoop *loop, OpfRunState *run)
{
  const OpfRecordOptions *options = run->options;
  const struct pollfd first[] = {[WATCH_CLIENT] = {opf_control_fd(run->control), POLLIN},
                                 [WATCH_COMMAND] = {-1, POLLIN},
                                 [WATCH_BROKER] = {opf_access_watch_broker(run->access)},
                                 [WATCH_ALARM] = {run->alarm, POLLIN}};

  *loop = (OpfLoop){run, g_array_new(FALSE, FALSE, sizeof(struct pollfd)), .pause = OPF_NONE};
  loop->drain = opf_drain_new(run, take_record, loop);
  loop->relay = opf_relay_new(drain_in_turn, loop);
  g_array_append_vals(loop->watched, first, G_N_ELEMENTS(first));
  opf_rings_watch(run->rings, OPF_RINGS_OF_LOOP, loop->watched);
  loop->requests = opf_control_requests(run->control);
  loop->enabled = options->delay == 0;
  loop->status_time = run->start;
  loop->begin = run->start + (guint64)(options->delay * OPF_NS_PER_SECOND);
  loop->deadline = options->duration > 0
                       ? loop->begin + (guint64)(options->duration * OPF_NS_PER_SECOND)
                       : G_MAXUINT64;
  loop->next_tick = run->start + FIRST_TICK;
  if (loop->enabled)
    opf_instruments_set_enabled(run->instruments, TRUE, run->start);
  opf_loop_drain(loop);
  opf_loop_update(loop);
}

void opf_loop_clear(OpfLoop *loop)
{
  opf_relay_free(loop->relay);
  opf_drain_free(loop->drain);
  opf_fd_clear(&watch(loop, WATCH_BROKER)->fd);
  g_array_unref(loop->watched);
}
