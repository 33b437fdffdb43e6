/* Spends equal CPU time in four places that a recorder can miss: a thread, a child that does not
 * exec, many children that live for a few milliseconds, and a program that is executed late. */
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PLACE(name)                                                                                \
  static __attribute__((noinline)) void name(long milliseconds)                                    \
  {                                                                                                \
    for (long until = cpu_time() + milliseconds * 1000000; cpu_time() < until;)                    \
      for (int i = 0; i < 20000; i++)                                                              \
        sink += __LINE__;                                                                          \
  }

static volatile unsigned long sink;

static long cpu_time(void)
{
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

PLACE(in_thread)
PLACE(in_fork)
PLACE(in_short_child)
PLACE(after_exec)

static void *thread_main(void *unused)
{
  in_thread(200);
  return NULL;
}

static void in_child(void (*work)(long), long milliseconds)
{
  if (fork() == 0) {
    work(milliseconds);
    _exit(0);
  }
  wait(NULL);
}

int main(int argc, char **argv)
{
  pthread_t thread;

  if (argc > 1) {
    after_exec(200);
    return 0;
  }
  pthread_create(&thread, NULL, thread_main, NULL);
  pthread_join(thread, NULL);
  in_child(in_fork, 200);
  for (int i = 0; i < 25; i++)
    in_child(in_short_child, 8);
  execl(argv[0], argv[0], "again", (char *)NULL);
  return 1;
}
