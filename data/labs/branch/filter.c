/* Picks the high readings out of a noisy signal, for one limit after another. */
#include <stdio.h>
#include <stdlib.h>

#define READINGS 1000000
#define ROUNDS 300
#define RIGHT_CHECKSUM 0x4d94f70au
/* A simulation is slow, so it gets less work. */
#define SIMULATED_ROUNDS 10
#define SIMULATED_CHECKSUM 0x2017e198u

/* Copies the readings that reach `limit` to `kept`, which has room for all, and counts them. */
__attribute__((noinline)) size_t keep_high(const int readings[], int limit, int kept[])
{
  size_t count = 0;

  for (size_t i = 0; i < READINGS; i++) {
    if (readings[i] >= limit) kept[count++] = readings[i];
  }
  return count;
}

/* Numbers from 0 to 9999 without a pattern, the same in every run. */
static void make_noise(int readings[])
{
  unsigned long long state = 1;

  for (size_t i = 0; i < READINGS; i++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    readings[i] = (int)((state >> 33) % 10000);
  }
}

int main(void)
{
  static int readings[READINGS], kept[READINGS];
  int rounds = getenv("OPFLAME_SIMULATED") ? SIMULATED_ROUNDS : ROUNDS;
  unsigned checksum = 0, right = rounds == ROUNDS ? RIGHT_CHECKSUM : SIMULATED_CHECKSUM;
  size_t count = 0;

  make_noise(readings);
  for (int round = 0; round < rounds; round++) {
    count = keep_high(readings, 4850 + round, kept);
    checksum = checksum * 31 + (unsigned)count;
  }
  for (size_t i = 0; i < count; i++) checksum += (unsigned)kept[i];

  printf("checksum %08x: %s\n", checksum, checksum == right ? "right" : "WRONG");
  return checksum == right ? EXIT_SUCCESS : EXIT_FAILURE;
}
