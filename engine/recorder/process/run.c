#include "recorder/process/run.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/units.h"
#include "recorder/process/instruments/instruments.h"
#include "recorder/process/loop.h"
#include "recorder/process/run-setup.h"

/* How long a command that is told to end has before SIGTERM, and before SIGKILL. */
#define UNTIL_TERMINATION OPF_NS_PER_SECOND
#define UNTIL_KILL (3 * OPF_NS_PER_SECOND)

static int signal_due(const OpfLoop *loop)
{
  guint64 waited = loop->now - loop->end;
  return waited >= UNTIL_KILL          ? SIGKILL
         : waited >= UNTIL_TERMINATION ? SIGTERM
                                       : loop->requests.stop_signal;
}

/* Goes on draining, to learn of new children and to read what a JVM writes at its exit. */
static void end_command(OpfLoop *loop)
{
  g_autoptr(GHashTable) last_signals = g_hash_table_new(NULL, NULL);
  OpfRunState *run = loop->run;

  while (loop->now - loop->end < UNTIL_KILL + OPF_NS_PER_SECOND) {
    gboolean ended = opf_command_poll(run->command);
    g_autoptr(GArray) pids = opf_loop_launched_pids(loop);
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
    opf_loop_wait_and_drain(loop, OPF_SHORT_WAIT_MS);
  }
}

static guint64 nanoseconds_of(const struct timeval *time)
{
  return (guint64)time->tv_sec * OPF_NS_PER_SECOND + (guint64)time->tv_usec * OPF_NS_PER_US;
}

static void set_outcome(const OpfLoop *loop, OpfRun *row)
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
    row->status += OPF_SHELL_SIGNAL_BASE;
  if (loop->run->plan->target == OPF_TARGET_COMMAND) {
    row->user_time = nanoseconds_of(&command->usage.ru_utime);
    row->system_time = nanoseconds_of(&command->usage.ru_stime);
  }
}

static void add_closing_notices(const OpfLoop *loop)
{
  OpfRunState *run = loop->run;
  g_autoptr(GArray) left = opf_loop_launched_pids(loop);

  if (opf_loop_has_lost_track(loop))
    opf_control_notice(run->control, run->builder, NULL, "lost-mappings");
  else if (!loop->stopped && left->len > 0)
    opf_control_notice(run->control, run->builder, NULL, "children-left %u", left->len);
  if (loop->broker_died)
    opf_control_notice(run->control, run->builder, NULL, "ended-early/helper");
  else if (run->command && run->command->lost_keeper)
    opf_control_notice(run->control, run->builder, NULL, "ended-early/keeper");
  if (loop->end < loop->begin)
    opf_control_notice(run->control, run->builder, NULL, "ended-in-delay");
}

static OpfRun conclude(OpfLoop *loop)
{
  OpfRunState *run = loop->run;

  /* What follows can take a while, so the samples go to the disk first. */
  opf_loop_announce(loop);
  opf_loop_update(loop);
  if (run->command && (loop->stopped || run->command->pid > 0))
    end_command(loop);
  if (!loop->requests.discard) {
    opf_loop_drain(loop);
    opf_instruments_stop(run->instruments);
  }
  add_closing_notices(loop);

  OpfRun row = opf_loop_current_row(loop);
  set_outcome(loop, &row);
  row.lost_samples = MAX(row.lost_samples, opf_meters_losses(run->meters, FALSE));
  opf_loop_write_capture(loop, &row);
  return row;
}

static OpfRecordResult drive(OpfRunState *run, char **path, GError **error)
{
  OpfLoop loop;

  opf_loop_begin(&loop, run);
  opf_loop_record(&loop);
  OpfRun row = conclude(&loop);
  OpfRunControls requests = opf_control_requests(run->control);
  if (run->command && !loop.stopped && !requests.abandoned)
    opf_command_spare_family(run->command);
  if (requests.discard) {
    opf_sink_discard(run->sink);
  } else {
    opf_sink_finish(run->sink, !loop.requests.abandoned, error);
    opf_loop_announce(&loop);
  }
  opf_loop_clear(&loop);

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

  opf_access_forget_dead_broker(access);
  if (opf_run_set_up(&run, &error))
    result = drive(&run, &path, &error);
  /* The client may open, move or add to the capture as soon as it hears. */
  g_clear_pointer(&run.instruments, opf_instruments_free);
  g_clear_pointer(&run.sink, opf_sink_free);
  g_clear_pointer(&run.command, opf_command_free);
  opf_control_finished(control, &result, error);
  opf_run_tear_down(&run);
}
