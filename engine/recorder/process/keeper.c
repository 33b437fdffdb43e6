#include "recorder/process/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/proc.h"
#include "base/units.h"

/* The keeper's only descriptors. */
enum {
  CLIENT,
  RECORDER,
  SIGNALS,
  N_KEPT
};

/* One sender's signals to the group and to the client are one signal if they come so close. */
#define SAME_SIGNAL_TIME OPF_NS_PER_SECOND

typedef struct {
  OpfKeeperNews news;
  pid_t command; /* 0 after its end */
  pid_t sharer;  /* the client, if it stops along with the command */
  gboolean sharer_is_stopped;
  struct {
    pid_t sender;
    guint64 time;
  } heard[NSIG];
} Keeper;

static void tell(int link, const OpfKeeperNews *news)
{
  send(link, news, sizeof *news, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* The client comes first, as it looks for the news once the recorder has acted on it. */
static void tell_both(Keeper *keeper, OpfKeeperNewsKind kind, int value)
{
  keeper->news.kind = kind;
  keeper->news.value = value;
  tell(CLIENT, &keeper->news);
  tell(RECORDER, &keeper->news);
}

/* A SIGTSTP would be lost if the terminal's, which the client ignores, is still pending there. */
static void share_state(Keeper *keeper, int status)
{
  if (keeper->sharer && (WIFSTOPPED(status) || keeper->sharer_is_stopped))
    kill(keeper->sharer, WIFSTOPPED(status) ? SIGSTOP : SIGCONT);
  keeper->sharer_is_stopped = WIFSTOPPED(status);
}

static void take_signals(Keeper *keeper)
{
  struct signalfd_siginfo details;

  while (read(SIGNALS, &details, sizeof details) > 0) {
    int number = (int)details.ssi_signo;

    if (number == SIGCHLD || number == SIGTTIN || number == SIGTTOU ||
        (number == SIGTSTP && !keeper->sharer))
      continue;
    keeper->heard[number].sender = (pid_t)details.ssi_pid;
    keeper->heard[number].time = opf_read_clock(CLOCK_MONOTONIC);
    if (number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGHUP)
      keeper->news.interruption = number;
    /* A command that makes a process group of its own, as timeout(1) does, would have led the
     * shell's job without us, and so would still get the job's signals. */
    if (keeper->command && getpgid(keeper->command) == keeper->command)
      killpg(keeper->command, number);
  }
}

/* Returns whether any child is left. */
static gboolean reap(Keeper *keeper)
{
  struct rusage usage;
  int status, last_status = -1;
  pid_t pid;

  while ((pid = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0) {
    if (pid != keeper->command)
      continue;
    share_state(keeper, status);
    if (WIFEXITED(status) || WIFSIGNALED(status)) {
      keeper->command = 0;
      keeper->news.usage = usage;
      last_status = status;
    }
  }
  keeper->news.has_family = pid == 0;
  if (last_status != -1) {
    take_signals(keeper);
    tell_both(keeper, OPF_KEEPER_ENDED, last_status);
  }
  return keeper->news.has_family;
}

static gboolean has_heard(const Keeper *keeper, int number, pid_t sender)
{
  return number > 0 && number < NSIG && keeper->heard[number].time > 0 &&
         keeper->heard[number].sender == sender &&
         opf_read_clock(CLOCK_MONOTONIC) - keeper->heard[number].time < SAME_SIGNAL_TIME;
}

/* Returns FALSE once the client is gone. */
static gboolean serve_client(Keeper *keeper)
{
  OpfKeeperRequest request;
  struct ucred client = {0};

  if (recv(CLIENT, &request, sizeof request, 0) != sizeof request) {
    keeper->sharer = 0;
    return FALSE;
  }
  take_signals(keeper);
  if (request.kind == OPF_KEEPER_SHARE_STOPS) {
    getsockopt(CLIENT, SOL_SOCKET, SO_PEERCRED, &client, &(socklen_t){sizeof client});
    keeper->sharer = client.pid;
  } else if (!has_heard(keeper, request.signal_number, request.sender)) {
    tell(CLIENT, &(OpfKeeperNews){OPF_KEEPER_MISSED_SIGNAL, request.signal_number});
  }
  return TRUE;
}

/* A copy of any other descriptor would hide the recorder's death, or hold its capture's lock. */
static void keep_only(int client_link, int recorder_link)
{
  sigset_t all;

  sigfillset(&all);
  dup2(client_link, CLIENT);
  dup2(recorder_link, RECORDER);
  closefrom(SIGNALS);
  signalfd(-1, &all, SFD_NONBLOCK);
}

static G_NORETURN void keep(Keeper *keeper)
{
  struct pollfd watched[N_KEPT] = {{CLIENT, POLLIN}, {RECORDER, POLLIN}, {SIGNALS, POLLIN}};

  prctl(PR_SET_NAME, "opflame-keeper");
  while (reap(keeper) && (watched[CLIENT].fd >= 0 || watched[RECORDER].fd >= 0)) {
    poll(watched, N_KEPT, -1);
    if (watched[CLIENT].revents && !serve_client(keeper))
      watched[CLIENT].fd = -1;
    if (watched[RECORDER].revents)
      watched[RECORDER].fd = -1;
    take_signals(keeper);
  }
  _exit(0);
}

/* The end of a session's leader hangs up on all that runs in its terminal. So the leader is neither
 * the command nor the keeper, but a process that stays, like a shell, until the family has ended or
 * the client has let go. */
static G_NORETURN void lead_session(pid_t keeper)
{
  struct pollfd watched[] = {{CLIENT, 0}, {SIGNALS, POLLIN}};
  struct signalfd_siginfo ignored;
  pid_t pid = 0;

  prctl(PR_SET_NAME, "opflame-session");
  close(RECORDER);
  while (pid >= 0 && !watched[0].revents) {
    while (read(SIGNALS, &ignored, sizeof ignored) > 0)
      continue;
    while ((pid = waitpid(-1, NULL, WNOHANG)) > 0)
      if (pid == keeper)
        tell(CLIENT, &(OpfKeeperNews){OPF_KEEPER_LOST});
    if (pid == 0)
      poll(watched, G_N_ELEMENTS(watched), -1);
  }
  _exit(0);
}

void opf_keeper_fork(int recorder_link, int client_link, int terminal)
{
  Keeper keeper = {.news.root = getpid()};
  pid_t child = 0;
  sigset_t all, usual;

  /* The terminal's signals are meant for the command. */
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &usual);
  if (terminal >= 0) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    child = setsid() < 0 || ioctl(terminal, TIOCSCTTY, 0) != 0 ? -1 : fork();
  }
  if (child > 0) {
    keep_only(client_link, recorder_link);
    lead_session(child);
  }
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (child == 0 && (child = fork()) == 0) {
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return;
  }
  int cause = errno;
  keeper.command = keeper.news.command = child;
  keeper.news.keeper = getpid();
  keeper.news.session = getsid(0);
  keep_only(client_link, recorder_link);
  tell_both(&keeper, OPF_KEEPER_FORKED, cause);
  keep(&keeper);
}
