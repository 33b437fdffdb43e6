/* Usage: causes NAME
 * Is slow for one known reason, beside things that must not get the blame. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile unsigned long sink;
pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t locked;

static double cpu_ms(void)
{
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

#define COMPUTE(ms)                                                                                \
  for (double end = cpu_ms() + (ms); cpu_ms() < end;)                                              \
    for (int i = 0; i < 200000; i++)                                                               \
  sink += i

KEPT static void checksum(int ms)
{
  COMPUTE(ms);
}

KEPT static void wait_for_server(void)
{
  usleep(900000);
  sink++;
}

KEPT static void *park(void *unused)
{
  pthread_mutex_lock(&queue_mutex);
  for (;;)
    pthread_cond_wait(&has_work, &queue_mutex);
}

KEPT static void *heartbeat(void *unused)
{
  for (;;)
    usleep(50000);
}

static void start_bystanders(void)
{
  pthread_t thread;

  for (int i = 0; i < 6; i++)
    pthread_create(&thread, NULL, park, NULL);
  pthread_create(&thread, NULL, heartbeat, NULL);
}

KEPT static void *render(void *unused)
{
  COMPUTE(200);
  return NULL;
}

KEPT static void *download(void *unused)
{
  wait_for_server();
  return NULL;
}

static void run_and_join(void *(*work)(void *))
{
  pthread_t thread;

  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
}

KEPT static void *handle_request(void *unused)
{
  double end = cpu_ms() + 0.2;

  while (cpu_ms() < end)
    for (int i = 0; i < 20000; i++)
      sink += i;
  return NULL;
}

KEPT static void reindex(void)
{
  COMPUTE(250);
}

KEPT static void *indexer(void *unused)
{
  pthread_setname_np(pthread_self(), "indexer");
  pthread_mutex_lock(&table_mutex);
  pthread_barrier_wait(&locked);
  reindex();
  pthread_mutex_unlock(&table_mutex);
  return NULL;
}

KEPT static void save_all(void)
{
  pthread_mutex_lock(&table_mutex);
  sink++;
  pthread_mutex_unlock(&table_mutex);
}

static void contend(void)
{
  pthread_t thread;

  pthread_barrier_init(&locked, NULL, 2);
  pthread_create(&thread, NULL, indexer, NULL);
  pthread_barrier_wait(&locked);
  save_all();
  pthread_join(thread, NULL);
}

KEPT static void touch_pages(void)
{
  size_t size = 32 << 20;

  for (double end = cpu_ms() + 300; cpu_ms() < end;) {
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < size; i += 4096)
      pages[i] = 1;
    munmap(pages, size);
  }
}

KEPT static void read_answer(void)
{
  char byte;

  sink += read(STDIN_FILENO, &byte, 1);
}

KEPT static void event_loop(void)
{
  int ends[2];

  sink += pipe(ends);
  for (int frame = 0; frame < 10; frame++) {
    poll(&(struct pollfd){ends[0], POLLIN}, 1, 80);
    checksum(10);
  }
}

#define STEP(n)                                                                                    \
  KEPT static void step_##n(void)                                                                  \
  {                                                                                                \
    COMPUTE(6);                                                                                    \
  }
#define CALL(n) step_##n();
#define TEN(DO, n)                                                                                 \
  DO(n##0) DO(n##1) DO(n##2) DO(n##3) DO(n##4) DO(n##5) DO(n##6) DO(n##7) DO(n##8) DO(n##9)
#define PARSING(DO) TEN(DO, 1) TEN(DO, 2) TEN(DO, 3)
#define EMITTING(DO) TEN(DO, 4) TEN(DO, 5)

PARSING(STEP)
EMITTING(STEP)

KEPT static void parse(void)
{
  PARSING(CALL);
  sink++;
}

KEPT static void emit(void)
{
  EMITTING(CALL);
  sink++;
}

int main(int argc, char **argv)
{
  const char *cause = argc > 1 ? argv[1] : "";

  start_bystanders();
  if (!strcmp(cause, "compute"))
    checksum(200);
  else if (!strcmp(cause, "sleep"))
    wait_for_server();
  else if (!strcmp(cause, "busy-worker"))
    run_and_join(render);
  else if (!strcmp(cause, "sleeping-worker"))
    run_and_join(download);
  else if (!strcmp(cause, "requests"))
    for (int i = 0; i < 800; i++)
      run_and_join(handle_request);
  else if (!strcmp(cause, "lock"))
    contend();
  else if (!strcmp(cause, "faults"))
    touch_pages();
  else if (!strcmp(cause, "pipe"))
    read_answer();
  else if (!strcmp(cause, "loop"))
    event_loop();
  else if (!strcmp(cause, "flat"))
    parse(), emit();
  else
    return 2;
  checksum(20);
  return 0;
}
