#include "config.h"

#include "recorder/process/run.h"

#include <glib/gi18n.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/units.h"
#include "recorder/process/attach.h"
#include "recorder/process/load.h"
#include "recorder/process/proc.h"
#include "recorder/process/run-state.h"

/* Names are asked for at each tick and the capture is written at every other, so that a crash
 * costs less than a second. */
#define TICK (200 * OPF_NS_PER_MS)
#define FIRST_TICK (50 * OPF_NS_PER_MS)
#define SHORT_WAIT_MS 5
#define HANG_UP_GRACE_MS 1000
/* How long a command that is told to end has before SIGTERM, and before SIGKILL. */
#define UNTIL_TERMINATION OPF_NS_PER_SECOND
#define UNTIL_KILL (3 * OPF_NS_PER_SECOND)
#define SHELL_SIGNAL_BASE 128

enum {
  WATCH_CLIENT,
  WATCH_COMMAND,
  WATCH_BROKER
};

typedef struct {
  OpfRunState *run;
  GArray *watched;
  GHashTable *just_executed; /* the names of processes that have mapped nothing yet, by pid */
  OpfLoadMeter load;
  OpfWishes wishes;
  OpfRecordStatus status;
  guint64 now, begin, deadline, end, next_tick, status_time;
  guint n_ticks;
  gboolean enabled;
  gboolean announced;
  gboolean stopped; /* before the target's own end */
  gboolean broker_died;
  gboolean lost_tracking;
} Loop;

/* The kernel takes its events off a process that gains privilege in an exec, and reports that as an
 * exit before the program's first mapping. */
static void watch_for_privilege(Loop *loop, const OpfPerfRecord *record)
{
  gpointer pid = GUINT_TO_POINTER(record->pid);
  const char *name;

  if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
    g_hash_table_insert(loop->just_executed, pid, g_strdup(record->name));
  else if (record->type == PERF_RECORD_MMAP2)
    g_hash_table_remove(loop->just_executed, pid);
  else if (record->type == PERF_RECORD_EXIT && loop->run->plan->target != OPF_TARGET_SYSTEM &&
           (name = g_hash_table_lookup(loop->just_executed, pid)))
    opf_control_notice(
        loop->run->control, loop->run->builder, "privileged-program",
        _("“%s” runs with other privileges than yours, so the kernel measures neither "
          "it nor what it starts. A recording of the whole system includes them."),
        name);
}

static void take_record(const OpfPerfRecord *record, gpointer data)
{
  Loop *loop = data;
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

static void drain(Loop *loop)
{
  loop->now = opf_now();
  opf_perf_session_refresh(loop->run->session, loop->now);
  opf_rings_drain(loop->run->rings, loop->run->meters->decoder, loop->now, take_record, loop);
}

static struct pollfd *watch(const Loop *loop, guint index)
{
  return &g_array_index(loop->watched, struct pollfd, index);
}

static void wait_and_drain(Loop *loop, int milliseconds)
{
  const OpfCommand *command = loop->run->command;

  watch(loop, WATCH_COMMAND)->fd = command ? command->pidfd : -1;
  poll(watch(loop, 0), loop->watched->len, milliseconds);
  if (watch(loop, WATCH_CLIENT)->revents)
    loop->wishes = opf_control_wishes(loop->run->control);
  if (watch(loop, WATCH_BROKER)->revents) {
    loop->broker_died = TRUE;
    watch(loop, WATCH_BROKER)->fd = -1;
  }
  drain(loop);
}

static void set_enabled(Loop *loop, gboolean enabled)
{
  OpfRunState *run = loop->run;

  if (enabled == loop->enabled)
    return;
  loop->enabled = enabled;
  opf_meters_set_enabled(run->meters, enabled);
  if (enabled && run->options->off_cpu) {
    opf_attach_begin_waits(run->plan, run->session, opf_now());
  } else if (!enabled) {
    drain(loop);
    opf_perf_session_end_waits(run->session, loop->now);
  }
}

static gboolean has_lost_track(const Loop *loop)
{
  return loop->lost_tracking || opf_meters_losses(loop->run->meters, TRUE) > 0;
}

/* The command, and what it started, as far as they are alive. The session knows orphans too, but if
 * exits went unreported, one of its pids may be somebody else's by now. */
static GArray *launched_pids(const Loop *loop)
{
  const OpfRunState *run = loop->run;

  if (run->plan->target == OPF_TARGET_COMMAND && !has_lost_track(loop))
    return opf_perf_session_living(run->session);
  if (run->command && run->command->pid > 0)
    return opf_proc_family((guint32)run->command->pid);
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

static OpfRun current_row(const Loop *loop)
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

static void write_capture(Loop *loop, const OpfRun *row)
{
  OpfRunState *run = loop->run;

  opf_builder_set(run->builder, OPF_TABLE_RUNS, run->row, row);
  g_autoptr(OpfProfile) snapshot = opf_builder_snapshot(run->builder);
  opf_builder_drop_samples(run->builder);
  opf_sink_add(run->sink, snapshot);
}

static void update(Loop *loop)
{
  OpfRunState *run = loop->run;
  OpfRun row = current_row(loop);
  OpfRecordStatus *status = &loop->status;
  guint64 samples = opf_perf_session_totals(run->session).samples;

  write_capture(loop, &row);
  status->samples_per_second = (double)(samples - status->samples) * OPF_NS_PER_SECOND /
                               (double)MAX(loop->now - loop->status_time, 1);
  loop->status_time = loop->now;
  status->samples = samples;
  status->elapsed = row.end - row.start;
  status->lost_samples = row.lost_samples;
  status->size = opf_sink_size(run->sink);
  status->paused = loop->wishes.paused;
  status->finishing = loop->end != 0;
  if (loop->announced) {
    g_autoptr(GArray) launched = launched_pids(loop);
    opf_control_status(run->control, status, launched);
  }
}

static void announce(Loop *loop)
{
  const char *path = loop->announced ? NULL : opf_sink_path(loop->run->sink);

  if (path) {
    opf_control_started(loop->run->control, path);
    loop->announced = TRUE;
  }
}

static void read_load(Loop *loop)
{
  if (!loop->run->options->count_only)
    opf_load_meter_read(&loop->load, loop->run->builder, loop->run->row,
                        loop->now - loop->run->origin);
}

static void tick(Loop *loop)
{
  opf_namer_advance(opf_perf_session_namer(loop->run->session));
  read_load(loop);
  if (loop->n_ticks++ % 2 == 0)
    update(loop);
  loop->next_tick = loop->now + TICK;
}

static int time_to_wait(const Loop *loop)
{
  const OpfCommand *command = loop->run->command;
  guint64 until = MIN(loop->next_tick, loop->deadline);
  guint64 now = opf_now();

  if (!loop->announced || (command && command->pidfd < 0))
    return SHORT_WAIT_MS;
  if (now < loop->begin)
    until = MIN(until, loop->begin);
  return until > now ? (int)((until - now + OPF_NS_PER_MS - 1) / OPF_NS_PER_MS) : 0;
}

/* A window that goes hangs up its terminal, which may end the command before the socket tells. */
static gboolean ended_with_client(Loop *loop)
{
  OpfControl *control = loop->run->control;
  int status = loop->run->command->wait_status;

  if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGHUP)
    return FALSE;
  if (!loop->wishes.stop)
    poll(&(struct pollfd){opf_control_fd(control), POLLIN}, 1, HANG_UP_GRACE_MS);
  loop->wishes = opf_control_wishes(control);
  return loop->wishes.stop;
}

static void record(Loop *loop)
{
  OpfRunState *run = loop->run;

  while (!loop->stopped) {
    wait_and_drain(loop, time_to_wait(loop));
    if (run->command && opf_command_poll(run->command)) {
      loop->stopped = ended_with_client(loop);
      break;
    }
    announce(loop);
    set_enabled(loop, loop->now >= loop->begin && !loop->wishes.paused);
    if (loop->now >= loop->next_tick) {
      tick(loop);
      if (run->plan->target == OPF_TARGET_PROCESSES && attached_have_ended(run)) {
        /* A command that only timed the recording is ended by us, and is not to blame. */
        loop->stopped = run->command != NULL;
        break;
      }
    }
    loop->stopped = loop->wishes.stop || loop->now >= loop->deadline || loop->broker_died ||
                    opf_sink_has_failed(run->sink);
  }
  loop->end = opf_now();
  set_enabled(loop, FALSE);
  drain(loop);
  read_load(loop);
}

static int signal_due(const Loop *loop)
{
  guint64 waited = loop->now - loop->end;
  return waited >= UNTIL_KILL          ? SIGKILL
         : waited >= UNTIL_TERMINATION ? SIGTERM
                                       : loop->wishes.stop_signal;
}

/* Goes on draining, to learn of new children and to read what a JVM writes at its exit. */
static void end_command(Loop *loop)
{
  g_autoptr(GHashTable) last_signals = g_hash_table_new(NULL, NULL);
  OpfRunState *run = loop->run;

  while (loop->now - loop->end < UNTIL_KILL + OPF_NS_PER_SECOND) {
    gboolean ended = opf_command_poll(run->command);
    g_autoptr(GArray) pids = launched_pids(loop);
    int due = signal_due(loop);

    /* The kernel stops reporting on a process that runs a setuid program. */
    if (!ended)
      g_array_append_vals(pids, &(guint32){(guint32)run->command->pid}, 1);
    if (pids->len == 0)
      return;
    for (guint i = 0; i < pids->len; i++) {
      pid_t pid = (pid_t)g_array_index(pids, guint32, i);
      if (pid > 1 &&
          GPOINTER_TO_INT(g_hash_table_lookup(last_signals, GINT_TO_POINTER(pid))) != due) {
        g_hash_table_insert(last_signals, GINT_TO_POINTER(pid), GINT_TO_POINTER(due));
        kill(pid, due);
        kill(pid, SIGCONT);
      }
    }
    wait_and_drain(loop, SHORT_WAIT_MS);
  }
}

static guint64 nanoseconds_of(const struct timeval *time)
{
  return (guint64)time->tv_sec * OPF_NS_PER_SECOND + (guint64)time->tv_usec * OPF_NS_PER_US;
}

static void set_outcome(const Loop *loop, OpfRun *row)
{
  const OpfCommand *command = loop->run->command;

  row->outcome = loop->stopped ? OPF_OUTCOME_STOPPED : OPF_OUTCOME_UNKNOWN;
  if (!command || command->pid != 0)
    return;
  gboolean killed = WIFSIGNALED(command->wait_status);
  row->status =
      (guint32)(killed ? WTERMSIG(command->wait_status) : WEXITSTATUS(command->wait_status));
  if (!loop->stopped)
    row->outcome = killed ? OPF_OUTCOME_KILLED : OPF_OUTCOME_EXITED;
  else if (killed)
    row->status += SHELL_SIGNAL_BASE;
  if (loop->run->plan->target == OPF_TARGET_COMMAND) {
    row->user_time = nanoseconds_of(&command->usage.ru_utime);
    row->system_time = nanoseconds_of(&command->usage.ru_stime);
  }
}

static void add_closing_notices(const Loop *loop)
{
  OpfRunState *run = loop->run;
  g_autoptr(GArray) left = launched_pids(loop);

  if (has_lost_track(loop))
    opf_control_notice(run->control, run->builder, "lost-mappings",
                       _("The kernel dropped reports of processes and libraries, so some may be "
                         "missing or have no names."));
  else if (!loop->stopped && left->len > 0)
    opf_control_notice(run->control, run->builder, "children-left",
                       ngettext("The recording ended with the command, but %u process that it "
                                "started was still running.",
                                "The recording ended with the command, but %u processes that it "
                                "started were still running.",
                                left->len),
                       left->len);
  if (loop->broker_died)
    opf_control_notice(run->control, run->builder, "ended-early",
                       _("The recording ended early, because the privileged helper was ended."));
  if (loop->end < loop->begin)
    opf_control_notice(run->control, run->builder, "ended-in-delay",
                       _("The recording ended before its start delay had passed."));
}

static OpfRun conclude(Loop *loop)
{
  OpfRunState *run = loop->run;

  /* What follows can take a while, so the samples go to the disk first. */
  announce(loop);
  update(loop);
  if (run->command && (loop->stopped || run->command->pid > 0))
    end_command(loop);
  if (!loop->wishes.discard) {
    opf_run_ask_jvms(run);
    drain(loop);
    opf_namer_name_all(opf_perf_session_namer(run->session), NULL, NULL);
  }
  if (run->options->jit_options && run->plan->target == OPF_TARGET_COMMAND)
    opf_local_host_clean_up(run->host);
  opf_counters_finish(run->counters, run->builder, run->row,
                      run->command ? &run->command->usage : NULL);
  add_closing_notices(loop);

  OpfRun row = current_row(loop);
  set_outcome(loop, &row);
  row.lost_samples = MAX(row.lost_samples, opf_meters_losses(run->meters, FALSE));
  write_capture(loop, &row);
  return row;
}

static void begin_loop(Loop *loop, OpfRunState *run)
{
  const OpfRecordOptions *options = run->options;
  const struct pollfd first[] = {[WATCH_CLIENT] = {opf_control_fd(run->control), POLLIN},
                                 [WATCH_COMMAND] = {-1, POLLIN},
                                 [WATCH_BROKER] = {opf_access_watch_broker(run->access)}};

  *loop = (Loop){run, g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
                 g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  g_array_append_vals(loop->watched, first, G_N_ELEMENTS(first));
  opf_rings_watch(run->rings, loop->watched);
  loop->wishes = opf_control_wishes(run->control);
  loop->enabled = options->delay == 0;
  loop->status_time = run->start;
  loop->begin = run->start + (guint64)(options->delay * OPF_NS_PER_SECOND);
  loop->deadline = options->duration > 0
                       ? loop->begin + (guint64)(options->duration * OPF_NS_PER_SECOND)
                       : G_MAXUINT64;
  loop->next_tick = run->start + FIRST_TICK;
  if (loop->enabled && options->off_cpu)
    opf_attach_begin_waits(run->plan, run->session, run->start);
  drain(loop);
  read_load(loop);
  update(loop);
}

static OpfRecordResult drive(OpfRunState *run, char **path, GError **error)
{
  Loop loop;

  begin_loop(&loop, run);
  record(&loop);
  OpfRun row = conclude(&loop);
  if (opf_control_wishes(run->control).discard) {
    opf_sink_discard(run->sink);
  } else {
    opf_sink_finish(run->sink, !loop.wishes.abandoned, error);
    announce(&loop);
  }
  g_array_unref(loop.watched);
  g_hash_table_unref(loop.just_executed);

  *path = g_strdup(opf_sink_path(run->sink));
  loop.status.size = opf_sink_size(run->sink);
  loop.status.lost_samples = row.lost_samples;
  return (OpfRecordResult){*path, row.outcome, row.status, loop.status};
}

void opf_run(OpfControl *control, OpfAccess *access, OpfRequest *request)
{
  OpfRunState run = {control, access, request, request->options};
  OpfRecordResult result = {0};
  g_autoptr(GError) error = NULL;
  g_autofree char *path = NULL;

  if (opf_run_set_up(&run, &error))
    result = drive(&run, &path, &error);
  /* The client may open, move or add to the capture as soon as it hears. */
  g_clear_pointer(&run.sink, opf_sink_free);
  g_clear_pointer(&run.command, opf_command_free);
  opf_control_finished(control, &result, error);
  opf_run_tear_down(&run);
}
