#include "recorder/process/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/proc.h"
#include "base/units.h"

/* The keeper's only descriptors. */
enum {
  LINK,
  CHILD_SIGNALS,
  N_KEPT
};

#define UNTIL_KILL OPF_NS_PER_SECOND
/* Orphans of a grandchild come without a signal. */
#define ROUND_MS 250

/* Returns whether any child is left. */
static gboolean reap(pid_t command)
{
  struct signalfd_siginfo ignored;
  OpfKeeperNews news = {0};

  while (read(CHILD_SIGNALS, &ignored, sizeof ignored) > 0)
    continue;
  while ((news.pid = wait4(-1, &news.status, WNOHANG, &news.usage)) > 0)
    if (news.pid == command)
      send(LINK, &news, sizeof news, MSG_NOSIGNAL);
  return news.pid == 0;
}

/* A child's number cannot pass to another process until we reap it. Returns whether one could be
 * signalled: one that runs as root cannot. */
static gboolean signal_children(int number)
{
  g_auto(OpfFd) list = open("/proc/thread-self/children", O_RDONLY);
  gboolean reached = FALSE;
  pid_t pid = 0;

  for (char letter; read(list, &letter, 1) == 1;) {
    if (g_ascii_isdigit(letter)) {
      pid = pid * 10 + letter - '0';
    } else {
      reached |= pid > 0 && kill(pid, number) == 0;
      pid = 0;
    }
  }
  return reached;
}

/* Each child that ends leaves its own children to us. */
static void end_family(pid_t command)
{
  guint64 deadline = opf_read_clock(CLOCK_MONOTONIC) + UNTIL_KILL;

  while (reap(command) &&
         signal_children(opf_read_clock(CLOCK_MONOTONIC) < deadline ? SIGTERM : SIGKILL))
    poll(&(struct pollfd){CHILD_SIGNALS, POLLIN}, 1, ROUND_MS);
}

/* A copy of any other descriptor would hide the recorder's death, or hold its capture's lock. */
static void keep_only(int link)
{
  sigset_t child;

  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  dup2(link, LINK);
  closefrom(CHILD_SIGNALS);
  signalfd(-1, &child, SFD_NONBLOCK);
}

static G_NORETURN void keep(pid_t command)
{
  struct pollfd watched[N_KEPT] = {{LINK, POLLIN}, {CHILD_SIGNALS, POLLIN}};
  char spare;

  prctl(PR_SET_NAME, "opflame-keeper");
  while (!watched[LINK].revents) {
    reap(command);
    poll(watched, N_KEPT, -1);
  }
  if (recv(LINK, &spare, 1, 0) <= 0)
    end_family(command);
  _exit(0);
}

void opf_keeper_fork(int link)
{
  sigset_t all, usual;

  /* The terminal's signals are meant for the command. */
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &usual);
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  pid_t command = fork();
  if (command == 0) {
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return;
  }
  OpfKeeperNews news = {command, errno};
  keep_only(link);
  send(LINK, &news, sizeof news, MSG_NOSIGNAL);
  keep(command);
}
