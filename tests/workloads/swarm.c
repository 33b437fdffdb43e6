/* Starts THREADS busy threads one after the other, MICROSECONDS apart, and then runs for
 * MILLISECONDS. Usage: swarm THREADS MICROSECONDS MILLISECONDS */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static __attribute__((noinline)) void *buzz(void *unused)
{
  for (volatile unsigned long turns = 0;; turns++)
    ;
  return NULL;
}

int main(int argc, char **argv)
{
  pthread_t thread;

  if (argc < 4)
    return 2;
  for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
    pthread_create(&thread, NULL, buzz, NULL);
    if (*argv[2] != '0')
      usleep((useconds_t)strtol(argv[2], NULL, 10));
  }
  usleep((useconds_t)strtol(argv[3], NULL, 10) * 1000);
  return 0;
}
