/* Works in a function named WORK, and then executes its argument. The last of such a chain first
 * lets its stopped parent go on. */
#include <signal.h>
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
  if (argc < 2)
    kill(getppid(), SIGCONT);
  WORK();
  return argc < 2 ? 0 : execv(argv[1], argv + 1);
}
