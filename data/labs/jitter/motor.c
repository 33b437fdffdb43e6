/* Steers a motor. It should correct its speed every 4 ms, neither sooner nor later. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define PERIOD_NS 4000000
#define SECOND_NS 1000000000
#define CYCLES 600
#define RIGHT_CHECKSUM 0x9ab013d4u

static long long now(void)
{
  struct timespec time;

  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * (long long)SECOND_NS + time.tv_nsec;
}

static struct timespec to_timespec(long long nanoseconds)
{
  return (struct timespec){nanoseconds / SECOND_NS, nanoseconds % SECOND_NS};
}

/* Stands in for reading a sensor and working out a correction, which takes 0.1 to 1.3 ms. */
__attribute__((noinline)) unsigned steer(unsigned cycle)
{
  unsigned reading = cycle * cycle * 2654435761u >> 16;
  long long end = now() + 100000 + reading % 1200 * 1000;

  while (now() < end)
    for (volatile int i = 0; i < 1000; i++) continue;
  return reading;
}

/* `start` is the time at which cycle 0 began. */
__attribute__((noinline)) void wait_for_cycle(long long start, long long cycle)
{
  struct timespec pause = to_timespec(PERIOD_NS);
  clock_nanosleep(CLOCK_MONOTONIC, 0, &pause, NULL);
}

int main(void)
{
  long long start = now();
  unsigned checksum = 0;

  for (unsigned cycle = 0; cycle < CYCLES; cycle++) {
    checksum = checksum * 31 + steer(cycle);
    wait_for_cycle(start, cycle + 1);
  }
  long long late = now() - start - (long long)CYCLES * PERIOD_NS;
  checksum += late < 0; /* a loop that does not wait is no fix */

  printf("the last cycle ended %.1f ms late\n", late / 1e6);
  printf("checksum %08x: %s\n", checksum, checksum == RIGHT_CHECKSUM ? "right" : "WRONG");
  return checksum == RIGHT_CHECKSUM ? EXIT_SUCCESS : EXIT_FAILURE;
}
