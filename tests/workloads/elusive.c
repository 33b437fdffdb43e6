/* Spends CPU time in ways that a plain sampler misses. It prints the true share of the part that
 * the mode is named for.
 *
 *   kernel       reads /dev/urandom
 *   short US     runs a thread of that length for each request
 *   crowd N      runs N threads at once
 *   periodic NS  works in a cycle of that length, in the main thread and then in another
 *   empty N      runs N threads in turn that do nothing
 *   pingpong N   passes a byte between two threads N times */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline, noipa))
#define MS 1000000L

static long argument, turns_a_ms;
static atomic_long measured;
static pthread_barrier_t barrier;
static int there[2], back[2];

static long read_clock(clockid_t clock)
{
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 * MS + time.tv_nsec;
}

/* One copy for all, as the speed of so short a loop depends on its address. */
static APART void spin(long turns)
{
  for (long i = 0; i < turns; i++)
    __asm__ volatile("" : "+r"(i));
}

static APART void calibrate(void)
{
  long before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  spin(10 * MS);
  turns_a_ms = 10 * MS * MS / (read_clock(CLOCK_THREAD_CPUTIME_ID) - before);
}

static APART void think(long ms)
{
  spin(turns_a_ms * ms);
  __asm__ volatile(""); /* keeps this frame on the stack */
}

static APART void work(long us)
{
  long before = read_clock(CLOCK_THREAD_CPUTIME_ID);

  /* The machine's speed varies too much for a fixed number of turns. */
  while (read_clock(CLOCK_THREAD_CPUTIME_ID) - before < us * 1000)
    spin(turns_a_ms / 8);
  measured += read_clock(CLOCK_THREAD_CPUTIME_ID) - before;
}

static APART void read_noise(void)
{
  static char buffer[1 << 20];
  long before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  int fd = open("/dev/urandom", O_RDONLY);

  while (measured < 450 * MS && read(fd, buffer, sizeof buffer) > 0)
    measured = read_clock(CLOCK_THREAD_CPUTIME_ID) - before;
}

static void *serve(void *unused)
{
  work(argument);
  return NULL;
}

static void *join_crowd(void *unused)
{
  pthread_barrier_wait(&barrier);
  work(3000000 / argument);
  return NULL;
}

static void run_crowd(void)
{
  pthread_t *threads = calloc((size_t)argument, sizeof *threads);
  pthread_attr_t attributes;

  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)128 * 1024);
  pthread_barrier_init(&barrier, NULL, (unsigned)argument);
  for (long i = 0; i < argument; i++)
    pthread_create(&threads[i], &attributes, join_crowd, NULL);
  for (long i = 0; i < argument; i++)
    pthread_join(threads[i], NULL);
  free(threads);
}

static APART void early_phase(long until)
{
  while (read_clock(CLOCK_MONOTONIC) < until)
    spin(200);
}

static APART void late_phase(long until)
{
  while (read_clock(CLOCK_MONOTONIC) < until)
    spin(200);
}

static void *cycle(void *unused)
{
  long start = read_clock(CLOCK_MONOTONIC);

  for (long at = start; at < start + 1200 * MS; at += argument) {
    early_phase(at + argument * 3 / 10);
    late_phase(at + argument);
  }
  return NULL;
}

static APART void *echo(void *unused)
{
  char byte;
  while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
    ;
  return NULL;
}

static APART void ping(void)
{
  char byte = 0;
  for (long i = 0; i < argument && write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1;)
    i++;
  close(there[1]);
}

static void *do_nothing(void *unused)
{
  return NULL;
}

int main(int argc, char **argv)
{
  pthread_t thread;

  argument = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  calibrate();
  if (strcmp(argv[1], "kernel") == 0) {
    read_noise();
    think(150);
  } else if (strcmp(argv[1], "short") == 0) {
    for (long i = 0; i < 450000 / argument; i++) {
      pthread_create(&thread, NULL, serve, NULL);
      pthread_join(thread, NULL);
    }
    think(150);
  } else if (strcmp(argv[1], "crowd") == 0) {
    run_crowd();
    think(1000);
  } else if (strcmp(argv[1], "periodic") == 0) {
    cycle(NULL);
    pthread_create(&thread, NULL, cycle, NULL);
    pthread_join(thread, NULL);
  } else if (strcmp(argv[1], "empty") == 0) {
    for (long i = 0; i < argument; i++) {
      pthread_create(&thread, NULL, do_nothing, NULL);
      pthread_join(thread, NULL);
    }
  } else if (pipe(there) == 0 && pipe(back) == 0) {
    pthread_create(&thread, NULL, echo, NULL);
    ping();
    pthread_join(thread, NULL);
  }
  long all = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  printf("%f %ld\n", (double)measured / (double)all, all);
  return 0;
}
