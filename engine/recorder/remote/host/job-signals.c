#include "recorder/remote/host/job-signals.h"

#include <glib-unix.h>
#include <sys/signalfd.h>

/* One sender's signals to the group and to the client are one signal if they come so close. */
#define SAME_SIGNAL_US G_TIME_SPAN_SECOND

static struct {
  void (*handler)(int number, gpointer data);
  gpointer data;
  int fd;
  struct {
    GPid sender;
    gint64 time;
  } heard[NSIG];
} watch;

static void take_signals(void)
{
  struct signalfd_siginfo details;

  while (read(watch.fd, &details, sizeof details) == sizeof details) {
    watch.heard[details.ssi_signo].sender = (GPid)details.ssi_pid;
    watch.heard[details.ssi_signo].time = g_get_monotonic_time();
    watch.handler((int)details.ssi_signo, watch.data);
  }
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer unused)
{
  take_signals();
  return G_SOURCE_CONTINUE;
}

void opf_job_signals_watch(void (*handler)(int number, gpointer data), gpointer data)
{
  static const int passed_on[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
  /* A stopped connection would time out, and take the recording with it. */
  static const int unheard[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGPIPE, SIGXFSZ};
  struct sigaction action;
  sigset_t set;

  sigemptyset(&set);
  /* What nohup or a script's background job ignores, a local command would ignore too. */
  for (gsize i = 0; i < G_N_ELEMENTS(passed_on); i++)
    if (sigaction(passed_on[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&set, passed_on[i]);
  watch.handler = handler;
  watch.data = data;
  watch.fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
  for (gsize i = 0; i < G_N_ELEMENTS(unheard); i++)
    sigaddset(&set, unheard[i]);
  sigprocmask(SIG_BLOCK, &set, NULL);
  g_unix_fd_add(watch.fd, G_IO_IN, on_readable, NULL);
}

gboolean opf_job_signals_have_heard(int number, GPid sender)
{
  take_signals();
  return number > 0 && number < NSIG && watch.heard[number].time > 0 &&
         watch.heard[number].sender == sender &&
         g_get_monotonic_time() - watch.heard[number].time < SAME_SIGNAL_US;
}
