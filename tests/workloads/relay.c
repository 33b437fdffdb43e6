/* Works in a function named WORK, and then executes its argument. The last of such a chain first
 * lets the stopped process $STOPPED go on. */
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef WORK
#define WORK work
#endif

static __attribute__((noinline)) void WORK(void)
{
  for (clock_t until = clock() + CLOCKS_PER_SEC / 10; clock() < until;)
    for (volatile int i = 0; i < 20000; i++)
      ;
}

int main(int argc, char **argv)
{
  const char *stopped = getenv("STOPPED");

  if (argc < 2 && stopped)
    kill((pid_t)strtol(stopped, NULL, 10), SIGCONT);
  WORK();
  return argc < 2 ? 0 : execv(argv[1], argv + 1);
}
