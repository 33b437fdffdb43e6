/* Sends marks through Sysprof's library. Each argument is a step:
 *
 *   work           two kinds of marked work, frames, counters and a log line; prints the marks
 *   flood=N        N marks at once
 *   stream=N       N marks, with rests that let a reader keep up
 *   threads=N      N threads in turn, which each make one mark
 *   long           messages of about 64 KiB, whose length wraps around in the record
 *   microseconds   a mark on the wrong scale
 *   fork           a child and its parent flood the ring that they share
 *   close          closes all descriptors
 *   sockets=N      opens N sockets that never answer, or as many as it may
 *   forgotten      goes on once the variable that names the socket for marks is gone
 *   counters=N     N rounds of a long mark and of counters
 *   await=PATH     says "waiting", and goes on once that file exists
 *
 * At the end it prints "done" and how often it slept or waited inside a flood. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <sysprof-capture.h>
#include <unistd.h>

#define MS 1000000L
#define WARNING 16

static long n_waits;

static long cpu_time(void)
{
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(long time)
{
  for (long end = cpu_time() + time; cpu_time() < end;)
    for (volatile int i = 0; i < 20000; i++)
      continue;
}

__attribute__((noipa)) void parse(void)
{
  spin(6 * MS);
}

__attribute__((noipa)) void draw(void)
{
  spin(2 * MS);
}

__attribute__((noipa)) void stutter(void)
{
  spin(40 * MS);
}

static void mark(const char *name, void (*work)(void))
{
  int64_t start = SYSPROF_CAPTURE_CURRENT_TIME;
  work();
  int64_t duration = SYSPROF_CAPTURE_CURRENT_TIME - start;
  sysprof_collector_mark(start, duration, "demo", name, "token=hunter2");
  printf("%s %ld %ld\n", name, (long)start, (long)duration);
}

static void work(void)
{
  unsigned id = sysprof_collector_request_counters(3);
  const SysprofCaptureCounter counters[] = {
      {"demo", "balance", "Goes below zero", id, SYSPROF_CAPTURE_COUNTER_INT64},
      {"demo", "ratio", "", id + 1, SYSPROF_CAPTURE_COUNTER_DOUBLE},
      {"demo", "unused", "", id + 2, SYSPROF_CAPTURE_COUNTER_INT64}};

  sysprof_collector_define_counters(counters, 3);
  for (int i = 0; i < 9; i++) {
    mark("parse", parse);
    mark("frame", i == 4 ? stutter : draw);
    sysprof_collector_set_counters(
        (unsigned[]){id, id + 1}, (SysprofCaptureCounterValue[]){{.v64 = 3 - i}, {.vdbl = i / 4.0}},
        2);
  }
  sysprof_collector_log(WARNING, "demo", "password hunter2 <b>refused</b>");
}

static void instant(const char *name, const char *message)
{
  sysprof_collector_mark(SYSPROF_CAPTURE_CURRENT_TIME, 0, "demo", name, message);
}

static void flood(long count)
{
  struct rusage before, after;

  instant("flood", NULL);
  getrusage(RUSAGE_THREAD, &before);
  for (long i = 1; i < count; i++)
    instant("flood", NULL);
  getrusage(RUSAGE_THREAD, &after);
  n_waits += after.ru_nvcsw - before.ru_nvcsw;
}

static void stream(long count)
{
  for (long i = 0; i < count; i++) {
    instant("stream", NULL);
    if (i % 10000 == 0)
      usleep(60000);
  }
}

static void *mark_once(void *unused)
{
  instant("thread", NULL);
  return NULL;
}

static void start_threads(long count)
{
  for (pthread_t thread; count-- > 0;)
    if (pthread_create(&thread, NULL, mark_once, NULL) != 0 || pthread_join(thread, NULL) != 0)
      abort();
}

static void send_long_messages(void)
{
  static char message[70000];
  /* With the mark's own 96 bytes, the second record is 8 bytes past 64 KiB. */
  const size_t lengths[] = {60000, 65536 - 96 + 7, sizeof message - 1};

  for (int i = 0; i < 3; i++) {
    memset(message, 'x', lengths[i]);
    instant("long", message);
  }
}

static void share_ring(void)
{
  instant("before", NULL);
  pid_t child = fork();
  flood(2000);
  if (child == 0)
    _exit(0);
  waitpid(child, NULL, 0);
}

static void open_sockets(long count)
{
  int ends[2];

  for (; count > 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0; count -= 2)
    continue;
  if (count > 0)
    ends[0] = socket(AF_UNIX, SOCK_STREAM, 0); /* a pair may have left one number */
}

/* Each is set to the number of the round, but the second only in the first quarter. */
static void set_counters(long count)
{
  static char message[30000];
  unsigned id = sysprof_collector_request_counters(2);
  const SysprofCaptureCounter counters[] = {
      {"demo", "often", "", id, SYSPROF_CAPTURE_COUNTER_INT64},
      {"demo", "seldom", "", id + 1, SYSPROF_CAPTURE_COUNTER_INT64}};

  sysprof_collector_define_counters(counters, 2);
  for (long i = 0; i < count; i++) {
    /* With a record of counters, this makes 16 KiB, which divides the ring evenly. */
    memset(message, 'x', 16384 - 128 - 96 - 1);
    instant("filler", message);
    sysprof_collector_set_counters((unsigned[]){id, id + 1},
                                   (SysprofCaptureCounterValue[]){{.v64 = i}, {.v64 = i}},
                                   i < count / 4 ? 2 : 1);
    if (i % 64 == 0)
      usleep(60000);
  }
}

static void await(const char *path)
{
  puts("waiting");
  fflush(stdout);
  while (access(path, F_OK) != 0)
    usleep(5000);
}

int main(int argc, char **argv)
{
  sysprof_clock_init();
  for (char **step = argv + 1; *step; step++) {
    char *value = strchrnul(*step, '=');
    if (*value)
      *value++ = '\0';
    if (strcmp(*step, "work") == 0)
      work();
    else if (strcmp(*step, "flood") == 0)
      flood(atol(value));
    else if (strcmp(*step, "stream") == 0)
      stream(atol(value));
    else if (strcmp(*step, "threads") == 0)
      start_threads(atol(value));
    else if (strcmp(*step, "long") == 0)
      send_long_messages();
    else if (strcmp(*step, "microseconds") == 0)
      sysprof_collector_mark(SYSPROF_CAPTURE_CURRENT_TIME / 1000, 5, "demo", "wrong", NULL);
    else if (strcmp(*step, "fork") == 0)
      share_ring();
    else if (strcmp(*step, "close") == 0)
      closefrom(3);
    else if (strcmp(*step, "sockets") == 0)
      open_sockets(atol(value));
    else if (strcmp(*step, "forgotten") == 0)
      while (getenv("SYSPROF_CONTROL_FD"))
        usleep(5000);
    else if (strcmp(*step, "counters") == 0)
      set_counters(atol(value));
    else if (strcmp(*step, "await") == 0)
      await(value);
    else
      return 2;
  }
  printf("done %ld\n", n_waits);
  return 0;
}
