/* Page faults that are known in advance: first_touch() takes one for each of PAGES pages, and the
 * thread "helper" a quarter as many in second_touch(). Usage: pages [PAGES]
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static long pages;

static inline __attribute__((always_inline)) void touch(long count)
{
  long size = sysconf(_SC_PAGESIZE);
  volatile char *memory =
      mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (long i = 0; i < count; i++) {
    memory[i * size] = 1;
    /* On one CPU the threads now take turns many times. */
    if (i % 1024 == 0)
      sched_yield();
  }
}

__attribute__((noinline)) void first_touch(void)
{
  touch(pages);
}

__attribute__((noinline)) void *second_touch(void *unused)
{
  pthread_setname_np(pthread_self(), "helper");
  touch(pages / 4);
  return unused;
}

int main(int argc, char **argv)
{
  pthread_t helper;

  pages = argc > 1 ? atol(argv[1]) : 32000;
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  pthread_create(&helper, NULL, second_touch, NULL);
  first_touch();
  pthread_join(helper, NULL);
  return 0;
}
