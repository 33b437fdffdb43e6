#include "config.h"

#include "cli/recording.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n.h>

#include "base/error.h"
#include "base/fd.h"
#include "cli/command.h"
#include "cli/terminal-agent.h"

static const int stop_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

typedef struct {
  OpfCliRecording *recording;
  OpfTerminalAgent *agent;
  GError *error;
  gboolean finished;
} Run;

/* GLib's signal sources do not tell who sent a signal, and the terminal's reach the command too. */
static int signal_pipe[2] = {-1, -1};

static void on_signal(int number, siginfo_t *details, void *context)
{
  int saved = errno;
  char to_pass_on = (char)(details->si_code == SI_KERNEL ? 0 : number);

  if (write(signal_pipe[1], &to_pass_on, 1) < 0 && errno != EAGAIN)
    signal(number, SIG_DFL);
  errno = saved;
}

static gboolean on_signal_arrived(int fd, GIOCondition condition, gpointer data)
{
  OpfCliRecording *recording = data;
  char number;

  if (read(fd, &number, 1) == 1) {
    recording->interrupted = TRUE;
    opf_recorder_interrupt(recording->recorder, number);
  }
  return G_SOURCE_CONTINUE;
}

static void on_authorizing(OpfRecorder *recorder, Run *run)
{
  run->agent = opf_terminal_agent_start(opf_recorder_get_pid(recorder));
}

static void on_authorized(OpfRecorder *recorder, Run *run)
{
  g_clear_pointer(&run->agent, opf_terminal_agent_stop);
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
  if (error || recording->broke_off)
    recording->exit_status = OPF_EXIT_RECORDER_FAILURE;
  else if (result->outcome == OPF_OUTCOME_KILLED)
    recording->exit_status = OPF_SHELL_SIGNAL_BASE + (int)result->status;
  else if (result->outcome == OPF_OUTCOME_STOPPED && !recording->interrupted)
    recording->exit_status = 0; /* the duration is over, and the command did nothing wrong */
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
  if (signal_pipe[0] < 0 && pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
    signal_pipe[0] = signal_pipe[1] = -1;
  recording->recorder = opf_recorder_new();
  recording->notices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  return recording;
}

void opf_cli_recording_free(OpfCliRecording *recording)
{
  opf_recorder_shut_down(recording->recorder);
  g_object_unref(recording->recorder);
  g_hash_table_unref(recording->notices);
  g_free(recording->path);
  g_free(recording);
}

static void take_signals(struct sigaction *before)
{
  struct sigaction handler = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};

  for (gsize i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
    sigaction(stop_signals[i], NULL, &before[i]);
    /* nohup means it. A script's background job ignores SIGINT too, yet is stopped with it. */
    if (stop_signals[i] != SIGHUP || before[i].sa_handler != SIG_IGN)
      sigaction(stop_signals[i], &handler, NULL);
  }
}

gboolean opf_cli_recording_run(OpfCliRecording *recording, const OpfRecordOptions *options,
                               const OpfStreams *streams, GError **error)
{
  struct sigaction before[G_N_ELEMENTS(stop_signals)];
  guint watch = g_unix_fd_add(signal_pipe[0], G_IO_IN, on_signal_arrived, recording);
  Run run = {recording};

  take_signals(before);
  g_object_connect(recording->recorder, "signal::authorizing", on_authorizing, &run,
                   "signal::authorized", on_authorized, &run, "signal::notice", on_notice, &run,
                   "signal::log", on_log, &run, "signal::finished", on_finished, &run, NULL);
  opf_recorder_start(recording->recorder, options, streams);
  while (!run.finished)
    g_main_context_iteration(NULL, TRUE);

  g_signal_handlers_disconnect_by_data(recording->recorder, &run);
  g_clear_pointer(&run.agent, opf_terminal_agent_stop);
  on_signal_arrived(signal_pipe[0], G_IO_IN, recording);
  g_source_remove(watch);
  for (gsize i = 0; i < G_N_ELEMENTS(stop_signals); i++)
    sigaction(stop_signals[i], &before[i], NULL);
  if (run.error)
    g_propagate_error(error, run.error);
  return !run.error;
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
