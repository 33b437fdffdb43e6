/* Works in a signal handler, in the vdso, in a coroutine and in a thread. */
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>

static volatile unsigned sink;

__attribute__((noinline)) static void leaf(void)
{
  for (long step = 0; step < 10000000; step++)
    sink = sink * sink % 1000003 + 7;
}

static void on_signal(int number)
{
  leaf();
  sink += number;
}

static void coroutine(void)
{
  leaf();
  sink++;
}

static void *worker(void *unused)
{
  leaf();
  return unused;
}

__attribute__((noinline)) static void watch_clock(void)
{
  struct timespec now;
  for (long step = 0; step < 2000000; step++)
    clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(void)
{
  static char stack[65536];
  static ucontext_t home, away;
  pthread_t thread;

  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
  watch_clock();
  getcontext(&away);
  away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  away.uc_link = &home;
  makecontext(&away, coroutine, 0);
  swapcontext(&home, &away);
  return pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL);
}
