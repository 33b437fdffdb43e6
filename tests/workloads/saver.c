/* A program that must not be disturbed while it saves. In its working directory it writes its pid
 * to "ready", and a line to "signals" for each signal. It works until the first signal or until
 * there is a file "may-end", waits for that file, and writes "saved". With an argument it ignores
 * SIGTSTP. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *const names[NSIG] = {
    [SIGHUP] = "HUP\n",   [SIGINT] = "INT\n",   [SIGQUIT] = "QUIT\n",
    [SIGTERM] = "TERM\n", [SIGUSR1] = "USR1\n",
};
static volatile sig_atomic_t signalled;
static volatile unsigned long sink;
static int log_fd;

static void on_signal(int number)
{
  if (write(log_fd, names[number], strlen(names[number])) > 0)
    signalled = 1;
}

__attribute__((noinline)) static void spin(void)
{
  for (int i = 0; i < 1000000; i++)
    sink += (unsigned long)i;
}

static int write_pid(const char *path)
{
  FILE *file = fopen("partial", "w");
  return file && fprintf(file, "%d", getpid()) > 0 && fclose(file) == 0 &&
         rename("partial", path) == 0;
}

int main(int argc, char **argv)
{
  log_fd = open("signals", O_WRONLY | O_CREAT | O_APPEND, 0666);
  for (int number = 1; number < NSIG; number++)
    if (names[number])
      sigaction(number, &(struct sigaction){.sa_handler = on_signal}, NULL);
  if (argc > 1)
    signal(SIGTSTP, SIG_IGN);
  if (!write_pid("ready"))
    return 1;
  while (access("may-end", F_OK) != 0) {
    if (signalled)
      usleep(5000);
    else
      spin();
  }
  return write_pid("saved") ? 7 : 1;
}
