#include "cli/signals.h"

#include <fcntl.h>
#include <glib-unix.h>

#include "base/fd.h"

typedef struct {
  int number;
  GPid sender;
} Arrival;

static const int caught[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGTSTP};

/* GLib's signal sources do not tell who sent a signal. */
static struct {
  OpfCliSignalHandler handler;
  gpointer data;
  OpfFd pipe[2];
  guint source;
  struct sigaction before[NSIG];
} watch;

static volatile sig_atomic_t ignores_suspend_key;

static void suspend(void)
{
  struct sigaction own;

  sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &own);
  raise(SIGTSTP);
  sigaction(SIGTSTP, &own, NULL);
}

static void on_signal(int number, siginfo_t *details, void *context)
{
  int saved = errno;
  gboolean is_from_terminal = details->si_code == SI_KERNEL;
  Arrival arrival = {number, is_from_terminal ? 0 : details->si_pid};

  if (number != SIGTSTP) {
    if (write(watch.pipe[1], &arrival, sizeof arrival) < 0 && errno != EAGAIN)
      signal(number, SIG_DFL);
  } else if (!is_from_terminal || !ignores_suspend_key) {
    suspend();
  }
  errno = saved;
}

void opf_cli_signals_dispatch(void)
{
  for (Arrival arrival; read(watch.pipe[0], &arrival, sizeof arrival) == sizeof arrival;)
    watch.handler(arrival.number, arrival.sender, watch.data);
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer unused)
{
  opf_cli_signals_dispatch();
  return G_SOURCE_CONTINUE;
}

gboolean opf_cli_signal_was_ignored(int number)
{
  return watch.before[number].sa_handler == SIG_IGN;
}

void opf_cli_signals_watch(OpfCliSignalHandler handler, gpointer data)
{
  const struct sigaction action = {.sa_sigaction = on_signal,
                                   .sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER};

  watch.handler = handler;
  watch.data = data;
  if (pipe2(watch.pipe, O_CLOEXEC | O_NONBLOCK) != 0)
    watch.pipe[0] = watch.pipe[1] = -1;
  watch.source = g_unix_fd_add(watch.pipe[0], G_IO_IN, on_readable, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(caught); i++) {
    sigaction(caught[i], NULL, &watch.before[caught[i]]);
    /* A script's background job ignores SIGINT and SIGQUIT, yet the script stops it with them. */
    if (!opf_cli_signal_was_ignored(caught[i]) || caught[i] == SIGINT || caught[i] == SIGQUIT)
      sigaction(caught[i], &action, NULL);
  }
}

void opf_cli_signals_unwatch(void)
{
  for (gsize i = 0; i < G_N_ELEMENTS(caught); i++)
    sigaction(caught[i], &watch.before[caught[i]], NULL);
  g_source_remove(watch.source);
  opf_fd_clear(&watch.pipe[0]);
  opf_fd_clear(&watch.pipe[1]);
}

void opf_cli_signals_ignore_suspend_key(gboolean ignore)
{
  ignores_suspend_key = ignore;
}
