#include "config.h"

#include "recorder/process/command.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/output.h"
#include "base/units.h"
#include "recorder/process/keeper.h"
#include "recorder/process/proc.h"
#include "recorder/process/program-path.h"

#define EXEC_FAILED 127
/* The numbers that an inherited socket may have. A higher one would make each fork slower. */
#define LOWEST_SOCKET_NUMBER 255
#define HIGHEST_SOCKET_NUMBER 4095

static const int lifted[] = {RLIMIT_NOFILE, RLIMIT_MEMLOCK};
static struct rlimit original_limits[G_N_ELEMENTS(lifted)];

void opf_command_lift_own_limits(void)
{
  for (gsize i = 0; i < G_N_ELEMENTS(lifted); i++) {
    getrlimit(lifted[i], &original_limits[i]);
    setrlimit(lifted[i],
              &(struct rlimit){original_limits[i].rlim_max, original_limits[i].rlim_max});
  }
}

OpfCommand *opf_command_new(const OpfRecordOptions *options, GError **error)
{
  char *program = opf_find_program(options, error);
  if (!program)
    return NULL;
  if (options->output && opf_is_same_file(program, options->output)) {
    opf_fail(error, OPF_ERROR_USAGE, _("The capture would replace the program itself"));
    g_free(program);
    return NULL;
  }
  OpfCommand *command = g_new(OpfCommand, 1);
  *command = (OpfCommand){program, .link = -1, .gate = -1, .socket = -1, .inherited_socket = -1};
  return command;
}

static gpointer reap(gpointer child)
{
  TEMP_FAILURE_RETRY(waitpid(GPOINTER_TO_INT(child), NULL, 0));
  return NULL;
}

void opf_command_free(OpfCommand *command)
{
  gboolean keeper_stays = command->is_released && (command->pid > 0 || command->has_family);

  opf_fd_clear(&command->gate);
  opf_fd_clear(&command->link);
  opf_fd_clear(&command->socket);
  opf_fd_clear(&command->inherited_socket);
  if (keeper_stays)
    g_thread_unref(g_thread_new("reaper", reap, GINT_TO_POINTER(command->child)));
  else if (command->child > 0)
    reap(GINT_TO_POINTER(command->child));
  g_free(command->program);
  g_free(command);
}

/* No file of the program's own should get this number once the socket is closed. So it is high, and
 * usually past the program's limit, where it cannot open anything. */
static int socket_number(void)
{
  struct rlimit limit = {0};

  getrlimit(RLIMIT_NOFILE, &limit);
  return (int)MIN(limit.rlim_cur, HIGHEST_SOCKET_NUMBER + 1) - 1;
}

int opf_command_add_socket(OpfCommand *command)
{
  struct stat status = {0};
  int ends[2];

  if (socket_number() < LOWEST_SOCKET_NUMBER ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return -1;
  command->socket = ends[0];
  command->inherited_socket = ends[1];
  fstat(ends[1], &status);
  command->socket_inode = status.st_ino;
  return command->socket_number = socket_number();
}

/* Between fork and exec in a process with threads: system calls only. */
static gboolean prepare_child(const OpfCommand *command, const OpfRequest *request, int gate)
{
  struct sigaction action;
  char go;

  for (int number = 1; number < NSIG; number++)
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      signal(number, SIG_DFL);
  for (int i = 0; i < OPF_N_STREAMS; i++)
    if (dup2(request->streams[i], i) < 0)
      return FALSE;
  if (request->options->directory && chdir(request->options->directory) != 0)
    return FALSE;
  if (command->inherited_socket >= 0 && dup2(command->inherited_socket, command->socket_number) < 0)
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS(lifted); i++)
    setrlimit(lifted[i], &original_limits[i]);
  return read(gate, &go, 1) == 1;
}

static gboolean await_birth(OpfCommand *command, GError **error)
{
  OpfKeeperNews news = {.value = ECHILD};

  recv(command->link, &news, sizeof news, 0);
  command->pid = MAX(news.command, 0);
  command->keeper = news.keeper;
  return command->pid > 0 || opf_fail_to_run(command->program, news.value, error);
}

gboolean opf_command_fork(OpfCommand *command, OpfRequest *request, GStrv given_environment,
                          GError **error)
{
  const OpfRecordOptions *options = request->options;
  const char *program = command->program;
  g_auto(GStrv) arguments = opf_arguments_for(&program, options->command);
  g_auto(GStrv) environment = g_strdupv(given_environment);
  int ends[2];

  if (options->directory && g_path_is_absolute(options->directory))
    environment = g_environ_setenv(environment, "PWD", options->directory, TRUE);
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return opf_fail_to_run(program, errno, error);
  command->gate = ends[0];
  g_auto(OpfFd) other_end = ends[1];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return opf_fail_to_run(program, errno, error);
  command->link = ends[0];
  g_auto(OpfFd) keepers_end = ends[1];

  if ((command->child = fork()) < 0)
    return opf_fail_to_run(program, errno, error);
  if (command->child == 0) {
    close(command->gate);
    close(command->link);
    opf_keeper_fork(keepers_end, request->keepers_link,
                    request->own_terminal ? request->streams[STDIN_FILENO] : -1);
    close(keepers_end);
    if (prepare_child(command, request, other_end))
      execve(program, arguments, environment);
    int cause = errno;
    send(other_end, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(EXEC_FAILED);
  }
  opf_fd_clear(&keepers_end);
  opf_fd_clear(&command->inherited_socket);
  opf_fd_clear(&request->keepers_link);
  return await_birth(command, error);
}

gboolean opf_command_release(OpfCommand *command, GError **error)
{
  int cause = 0;

  send(command->gate, "", 1, MSG_NOSIGNAL);
  gssize received = recv(command->gate, &cause, sizeof cause, MSG_WAITALL);
  opf_fd_clear(&command->gate);
  command->is_released = received <= 0;
  if (command->is_released)
    return TRUE;
  if (cause != ENOENT)
    return opf_fail_to_run(command->program, cause, error);

  g_autofree char *shown = g_filename_display_name(command->program);
  return opf_fail(error, OPF_ERROR_NOT_FOUND,
                  _("Cannot run “%s”: the interpreter or loader that it names does not exist. In a "
                    "script, Windows line ends have this effect too"),
                  shown);
}

gboolean opf_command_poll(OpfCommand *command)
{
  OpfKeeperNews news;

  if (command->pid == 0 || command->lost_keeper)
    return command->pid == 0;

  gssize received = recv(command->link, &news, sizeof news, MSG_DONTWAIT);
  if (received == sizeof news) {
    command->pid = 0;
    command->wait_status = news.value;
    command->interruption = news.interruption;
    command->has_family = news.has_family;
    command->usage = news.usage;
  } else {
    command->lost_keeper = received >= 0 || errno != EAGAIN;
  }
  return command->pid == 0;
}

gboolean opf_command_was_interrupted(const OpfCommand *command, gboolean is_repeated)
{
  int status = command->wait_status, number = command->interruption;

  return number != 0 && (is_repeated || (WIFSIGNALED(status) ? WTERMSIG(status) == number
                                                             : WEXITSTATUS(status) ==
                                                                   OPF_SHELL_SIGNAL_BASE + number));
}

void opf_command_set_outcome(const OpfCommand *command, gboolean was_stopped, OpfRun *row)
{
  row->outcome = was_stopped ? OPF_OUTCOME_STOPPED : OPF_OUTCOME_UNKNOWN;
  if (!command || command->pid != 0)
    return;
  gboolean killed = WIFSIGNALED(command->wait_status);
  row->status =
      (guint32)(killed ? WTERMSIG(command->wait_status) : WEXITSTATUS(command->wait_status));
  if (!was_stopped)
    row->outcome = killed ? OPF_OUTCOME_KILLED : OPF_OUTCOME_EXITED;
  else if (killed)
    row->status += OPF_SHELL_SIGNAL_BASE;
}

static guint64 nanoseconds_of(const struct timeval *time)
{
  return (guint64)time->tv_sec * OPF_NS_PER_SECOND + (guint64)time->tv_usec * OPF_NS_PER_US;
}

void opf_command_read_times(const OpfCommand *command, guint64 *user, guint64 *system)
{
  *user = nanoseconds_of(&command->usage.ru_utime);
  *system = nanoseconds_of(&command->usage.ru_stime);
  if (command->pid == 0 || command->lost_keeper)
    return;

  g_autoptr(GArray) pids = opf_proc_descendants((guint32)command->keeper);
  OpfTaskFacts facts;
  g_array_append_vals(pids, &(guint32){(guint32)command->keeper}, 1);
  for (guint i = 0; i < pids->len; i++) {
    if (opf_proc_task(g_array_index(pids, guint32, i), 0, &facts)) {
      *user += facts.user_time;
      *system += facts.system_time;
    }
  }
}
