/* Periodic threads. "timed" wakes by a timer every millisecond, and one of its cycles is long.
 * "called" is woken by "timed" in every fourth cycle, and "random" sleeps for random times. At its
 * end it prints "TRUTH COUNT MEDIAN LONGEST ITS_START" for the periods of "timed", in nanoseconds
 * of CLOCK_MONOTONIC. Usage: beats CYCLES */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000L
#define HICCUP (40 * MS)

static long n_cycles, *starts;
static sem_t call;
static pthread_mutex_t settings = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int is_over, wants_lock, holds_lock;

static long now(void)
{
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000 * MS + time.tv_nsec;
}

__attribute__((noinline)) static void read_settings(void)
{
  pthread_mutex_lock(&settings);
  holds_lock = 0;
  pthread_mutex_unlock(&settings);
}

static void *timed(void *unused)
{
  pthread_setname_np(pthread_self(), "timed");
  for (long i = 0, due = now(); i < n_cycles; i++) {
    for (long time = now(); due < time + MS / 10;)
      due += MS;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){due / (1000 * MS), due % (1000 * MS)}, NULL);
    starts[i] = now();
    if (i % 4 == 0)
      sem_post(&call);
    if (i == n_cycles / 2)
      wants_lock = 1;
    if (holds_lock)
      read_settings();
  }
  is_over = 1;
  sem_post(&call);
  return NULL;
}

static void *called(void *unused)
{
  pthread_setname_np(pthread_self(), "called");
  while (!is_over)
    sem_wait(&call);
  return NULL;
}

static void *at_random(void *unused)
{
  pthread_setname_np(pthread_self(), "random");
  for (unsigned seed = 1; !is_over;) {
    usleep(100U << rand_r(&seed) % 7);
    if (wants_lock) {
      pthread_mutex_lock(&settings);
      wants_lock = 0;
      holds_lock = 1;
      usleep(HICCUP / 1000);
      pthread_mutex_unlock(&settings);
    }
  }
  return NULL;
}

static int compare(const void *a, const void *b)
{
  return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(int argc, char **argv)
{
  void *(*const functions[])(void *) = {timed, called, at_random};
  pthread_t threads[3];
  long longest = 0, its_start = 0;

  n_cycles = atol(argv[1]);
  starts = calloc((size_t)n_cycles, sizeof *starts);
  sem_init(&call, 0, 0);
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], NULL, functions[i], NULL);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
  for (long i = 0; i + 1 < n_cycles; i++) {
    long period = starts[i + 1] - starts[i];
    if (period > longest) {
      longest = period;
      its_start = starts[i];
    }
    starts[i] = period;
  }
  qsort(starts, (size_t)n_cycles - 1, sizeof *starts, compare);
  printf("TRUTH %ld %ld %ld %ld\n", n_cycles - 1, starts[n_cycles / 2], longest, its_start);
}
