/* Throws two dice many times, on several threads, and counts how often each sum comes up. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define THREADS 4
#define THROWS 80000000
#define SUMS 13
#define RIGHT_CHECKSUM 0xcf4cd162u

static unsigned tally[SUMS];
static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;

/* Each throw has its own fixed outcome, whichever thread makes it. */
static unsigned throw_dice(unsigned number)
{
  unsigned first = (number * 2654435761u >> 16) * 6 >> 16;
  unsigned second = (number * 1779033703u >> 16) * 6 >> 16;
  return 2 + first + second;
}

static void *play(void *first_throw)
{
  for (unsigned number = *(unsigned *)first_throw; number < THROWS; number += THREADS) {
    unsigned sum = throw_dice(number);
    pthread_mutex_lock(&tally_lock);
    tally[sum]++;
    pthread_mutex_unlock(&tally_lock);
  }
  return NULL;
}

int main(void)
{
  pthread_t threads[THREADS];
  unsigned first_throws[THREADS], checksum = 0;

  for (unsigned i = 0; i < THREADS; i++) {
    first_throws[i] = i;
    if (pthread_create(&threads[i], NULL, play, &first_throws[i]) != 0) {
      fputs("cannot start a thread\n", stderr);
      return EXIT_FAILURE;
    }
  }
  for (unsigned i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int sum = 0; sum < SUMS; sum++) checksum = checksum * 31 + tally[sum];

  printf("checksum %08x: %s\n", checksum, checksum == RIGHT_CHECKSUM ? "right" : "WRONG");
  return checksum == RIGHT_CHECKSUM ? EXIT_SUCCESS : EXIT_FAILURE;
}
