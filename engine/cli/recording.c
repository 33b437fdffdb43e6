#include "config.h"

#include "cli/recording.h"

#include <fcntl.h>
#include <glib/gi18n.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/limits.h"
#include "cli/command.h"
#include "cli/question.h"
#include "cli/signals.h"
#include "cli/terminal-agent.h"

/* timeout(1) and systemd signal this process first, and the others a moment later. */
#define REST_OF_GROUP_US (50 * G_TIME_SPAN_MILLISECOND)
/* Most programs end at once, and then there is no wait to tell of. */
#define QUIET_WAIT_MS 200

typedef struct {
  OpfCliRecording *recording;
  OpfTerminalAgent *agent;
  OpfCliQuestion *question;
  GError *error;
  gboolean finished;
} Run;

static gboolean is_user_signal(int number)
{
  return number == SIGUSR1 || number == SIGUSR2;
}

/* What a command leaves behind when it ends by itself is not waited for, and gets no signal. */
static gboolean has_program(const OpfCliRecording *recording)
{
  return recording->program && (opf_program_has_command(recording->program) ||
                                opf_program_get_state(recording->program) == OPF_PROGRAM_ENDING);
}

static void on_signal(int number, GPid sender, gpointer data)
{
  OpfCliRecording *recording = data;

  recording->interrupted |= !is_user_signal(number);
  recording->got_ctrl_c |= number == SIGINT && sender == 0;
  if (recording->program)
    opf_program_refresh(recording->program);
  if (has_program(recording)) {
    if (sender != 0)
      g_usleep(REST_OF_GROUP_US);
    opf_program_check_signal(recording->program, number, sender);
  } else if (!is_user_signal(number)) {
    /* The command may be starting at this very moment. */
    gboolean is_unborn =
        recording->program && opf_program_get_state(recording->program) == OPF_PROGRAM_UNBORN;
    opf_recorder_stop_with(recording->recorder, is_unborn ? SIGTERM : 0);
  }
}

static void on_missed_signal(OpfProgram *program, int number, OpfCliRecording *recording)
{
  int to_pass_on = opf_cli_signal_was_ignored(number) ? SIGTERM : number;

  if (is_user_signal(number)) {
    opf_program_signal_command(program, number);
  } else if (opf_program_get_state(program) == OPF_PROGRAM_RECORDED && !recording->is_stopping) {
    recording->is_stopping = TRUE;
    opf_recorder_stop_with(recording->recorder, to_pass_on);
  } else {
    opf_program_end(program, to_pass_on);
  }
}

/* It is for the command to act on Ctrl+Z. The keeper stops this process if the command stops. */
static void on_program_changed(OpfProgram *program, OpfCliRecording *recording)
{
  opf_cli_signals_ignore_suspend_key(opf_program_shares_stops(program));
}

static void on_launching(OpfRecorder *recorder, OpfProgram *program, OpfCliRecording *recording)
{
  g_auto(OpfFd) terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

  g_set_object(&recording->program, program);
  recording->is_stopping = FALSE;
  g_object_connect(program, "signal::missed-signal", on_missed_signal, recording, "signal::changed",
                   on_program_changed, recording, NULL);
  if (terminal >= 0 && !recording->has_own_streams)
    opf_program_share_stops(program);
}

static void on_authorizing(OpfRecorder *recorder, Run *run)
{
  run->agent = opf_terminal_agent_start(opf_recorder_get_pid(recorder));
}

static void on_authorized(OpfRecorder *recorder, Run *run)
{
  g_clear_pointer(&run->agent, opf_terminal_agent_stop);
}

static void withdraw_question(Run *run)
{
  g_clear_pointer(&run->question, opf_cli_question_free);
}

static void on_question(OpfRecorder *recorder, OpfQuestion question, const char *text, Run *run)
{
  withdraw_question(run);
  run->question = opf_cli_question_new(recorder, question, text);
}

static void on_notice(OpfRecorder *recorder, const char *code, const char *message, Run *run)
{
  gboolean is_failure = g_str_equal(code, "ended-early");

  run->recording->broke_off |= is_failure;
  if ((is_failure || !run->recording->quiet) &&
      g_hash_table_add(run->recording->notices, g_strdup(message)))
    opf_cli_warn(message);
}

static void on_log(OpfRecorder *recorder, const char *line, Run *run)
{
  if (run->recording->verbose)
    opf_cli_say("%s", line);
}

static void on_finished(OpfRecorder *recorder, const OpfRecordResult *result, const GError *error,
                        Run *run)
{
  OpfCliRecording *recording = run->recording;

  run->finished = TRUE;
  run->error = error ? g_error_copy(error) : NULL;
  g_free(recording->path);
  recording->path = g_strdup(result->path);
  recording->totals = result->totals;
  recording->outcome = result->outcome;
  /* A recorder that was told to end reports no error. */
  recording->broke_off |= error || (has_program(recording) &&
                                    opf_program_get_state(recording->program) == OPF_PROGRAM_LEFT);
  if (recording->broke_off)
    recording->exit_status = OPF_EXIT_RECORDER_FAILURE;
  else if (result->outcome == OPF_OUTCOME_KILLED)
    recording->exit_status = OPF_SHELL_SIGNAL_BASE + (int)result->status;
  else
    recording->exit_status = (int)result->status;
}

OpfCliRecording *opf_cli_recording_new(void)
{
  OpfCliRecording *recording = g_new0(OpfCliRecording, 1);

  /* Or else our own descriptors would take the places of closed standard streams. */
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
      break;
  recording->recorder = opf_recorder_new();
  recording->notices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_signal_connect(recording->recorder, "launching", G_CALLBACK(on_launching), recording);
  opf_cli_signals_watch(on_signal, recording);
  return recording;
}

void opf_cli_recording_free(OpfCliRecording *recording)
{
  g_clear_object(&recording->program);
  opf_recorder_shut_down(recording->recorder);
  opf_cli_signals_unwatch();
  g_object_unref(recording->recorder);
  g_hash_table_unref(recording->notices);
  g_free(recording->path);
  g_free(recording);
}

gboolean opf_cli_check_runs(int runs, const OpfRecordOptions *options, GError **error)
{
  if (runs < 1 || runs > OPF_MAX_REPEATS)
    return opf_fail(error, OPF_ERROR_USAGE, _("The number of runs must be from 1 to %d"),
                    OPF_MAX_REPEATS);
  if (runs > 1 && !options->command[0] && options->duration == 0)
    return opf_fail(error, OPF_ERROR_USAGE, _("Repeating needs a command or a duration"));
  return TRUE;
}

gboolean opf_cli_recording_run(OpfCliRecording *recording, const OpfRecordOptions *options,
                               const OpfStreams *streams, GError **error)
{
  g_autoptr(OpfRecordOptions) job = opf_record_options_copy(options);
  Run run = {recording};

  job->is_shell_job = TRUE;
  recording->has_own_streams = streams != NULL;
  g_object_connect(recording->recorder, "signal::authorizing", on_authorizing, &run,
                   "signal::authorized", on_authorized, &run, "signal::notice", on_notice, &run,
                   "signal::log", on_log, &run, "signal::finished", on_finished, &run,
                   "signal::connecting", on_log, &run, "signal::question", on_question, &run,
                   "swapped-signal::started", withdraw_question, &run, NULL);
  opf_recorder_start(recording->recorder, job, streams);
  while (!run.finished)
    g_main_context_iteration(NULL, TRUE);

  g_signal_handlers_disconnect_by_data(recording->recorder, &run);
  g_clear_pointer(&run.agent, opf_terminal_agent_stop);
  withdraw_question(&run);
  opf_cli_signals_dispatch();
  if (run.error)
    g_propagate_error(error, run.error);
  return !run.error;
}

static gboolean tell_of_waiting(gpointer data)
{
  OpfProgram *program = data;
  const char *name = opf_program_get_name(program);
  int pid = opf_program_get_pid(program), number = opf_program_get_end_signal(program);

  if (number == 0)
    opf_cli_say(_("“%s” (pid %d) goes on without being recorded. Waiting for it to end."), name,
                pid);
  else if (number != SIGKILL)
    /* Translators: the first makes the name of a signal, such as SIGTERM. */
    opf_cli_say(_("Sent SIG%s to “%s” (pid %d). Waiting for it to end."), sigabbrev_np(number),
                name, pid);
  return G_SOURCE_REMOVE;
}

void opf_cli_recording_wait(OpfCliRecording *recording)
{
  OpfProgram *program = recording->program;
  g_autoptr(GSource) timer = g_timeout_source_new(QUIET_WAIT_MS);

  opf_cli_signals_dispatch();
  if (!program)
    return;
  if (recording->broke_off && !opf_program_get_host(program))
    opf_recorder_shut_down(recording->recorder);
  g_source_set_callback(timer, tell_of_waiting, program, NULL);
  if (!recording->quiet)
    g_source_attach(timer, NULL);
  gboolean had_command = opf_program_has_command(program);
  while (has_program(recording))
    g_main_context_iteration(NULL, TRUE);
  g_source_destroy(timer);

  if (had_command && opf_program_get_host(program) && opf_program_get_status(program) < 0) {
    opf_cli_say(_("The connection to %s was lost before “%s” had ended."),
                opf_program_get_host(program), opf_program_get_name(program));
    recording->broke_off = TRUE;
    recording->exit_status = OPF_EXIT_RECORDER_FAILURE;
  }

  gboolean was_killed = opf_program_get_end_signal(program) == SIGKILL;
  if (was_killed && !recording->quiet)
    opf_cli_say(_("Killed “%s”, as it had not ended within the time of --kill-after."),
                opf_program_get_name(program));
  /* A command that was ended because the duration is over has done nothing wrong. */
  if (!recording->broke_off && was_killed)
    recording->exit_status = OPF_SHELL_SIGNAL_BASE + SIGKILL;
  else if (!recording->broke_off && recording->interrupted)
    recording->exit_status = MAX(opf_program_get_status(program), 0);
  g_clear_object(&recording->program);
}

int opf_cli_recording_exit(OpfCliRecording *recording, int status)
{
  if (recording->got_ctrl_c && status == OPF_SHELL_SIGNAL_BASE + SIGINT && getsid(0) != getpid()) {
    opf_recorder_shut_down(recording->recorder);
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
  }
  return status;
}

int opf_cli_recording_fail(const OpfRecordOptions *options, const GError *error)
{
  opf_cli_fail(error);
  if (!options || !opf_error_is_refusal(error))
    return OPF_EXIT_RECORDER_FAILURE;

  if (opf_record_options_target(options) == OPF_TARGET_SYSTEM)
    opf_cli_say(_("A command or a process of your own may need no privilege: try it without -a."));
  else if (options->kernel == OPF_KERNEL_REQUIRED)
    opf_cli_say(_("User space alone may need no privilege: try it without --kernel."));
  opf_cli_say(_("“opflame-cli diagnose” explains what this machine allows."));
  return OPF_EXIT_RECORDER_FAILURE;
}
