/* Passes briefly through each kind of code that is awkward to unwind. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEEP __attribute__((noinline))

static volatile int sink;

KEEP static int compare(const void *a, const void *b)
{
  return *(const int *)a - *(const int *)b;
}

KEEP static void on_signal(int number)
{
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  sink += number;
}

/* The frame is found through an expression when it is both realigned and of varying size. */
KEEP static void realigned(size_t size)
{
  __attribute__((aligned(64))) int numbers[] = {3, 1, 2};
  char *room = memset(alloca(size), 1, size);
  qsort(numbers, 3, sizeof *numbers, compare);
  sink += numbers[0] + room[sink & 1];
}

static void *idle(void *unused)
{
  return unused;
}

int main(int argc, char **argv)
{
  pthread_t thread;

  realigned((size_t)argc * 40);
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
  return pthread_create(&thread, NULL, idle, argv) || pthread_join(thread, NULL);
}
