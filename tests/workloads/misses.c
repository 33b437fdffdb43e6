/* Misses that are known in advance. `misses [family|endless|crash] [ARGUMENT...]` */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINE 64
#define GUESSES 200000
#define NOINLINE __attribute__((noinline))

static volatile char memory[16 << 20];
static volatile unsigned kept;

/* Each read is of a line that nothing has touched, so it misses every cache. */
NOINLINE void stride(int first, int count)
{
  for (int i = first; i < first + count; i++)
    (void)memory[(long)i * LINE]; /* the missing line */
}

NOINLINE void few(void)
{
  stride(0, 20000);
  kept++;
}

NOINLINE void many(void)
{
  stride(20000, 20000); /* the first call */
  stride(40000, 40000); /* the second call */
  kept++;
}

/* Ten rounds over 256 KiB miss a smaller cache each time, and a larger one only once. */
NOINLINE void revisit(void)
{
  for (int round = 0; round < 10; round++)
    for (int i = 0; i < 4096; i++)
      (void)memory[(8 << 20) + i * LINE];
}

NOINLINE void *guess(void *unused)
{
  unsigned long long state = 1;

  for (int i = 0; i < GUESSES; i++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    if (state >> 63)
      kept++;
  }
  return NULL;
}

static void start_family(void)
{
  pthread_t thread;

  pthread_create(&thread, NULL, guess, NULL);
  pthread_join(thread, NULL);
  if (fork() == 0)
    exit(0);
  wait(NULL);
  stride(200000, 5000);
  if (system("true") == 0)
    execlp("true", "true", NULL);
}

int main(int argc, char **argv)
{
  const char *mode = argc > 1 ? argv[1] : "";

  few();
  many();
  revisit();
  guess(NULL);
  puts("done");
  fflush(stdout);
  if (strcmp(mode, "family") == 0)
    start_family();
  if (strcmp(mode, "crash") == 0)
    abort();
  while (strcmp(mode, "endless") == 0)
    guess(NULL);
  return 0;
}
