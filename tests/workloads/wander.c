/* Recurses at random, as a parser or a solver does, so that nearly every sample has a new stack.
 * Usage: wander CPU_SECONDS [DEPTH]
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MULTIPLIER 6364136223846793005UL

static unsigned long seed = 1;

static inline int toss(void)
{
  seed = seed * MULTIPLIER + 1442695040888963407UL;
  return (int)(seed >> 60) & 1;
}

__attribute__((always_inline)) static inline void spin(long steps)
{
  for (unsigned long x = 1; steps-- > 0; x = x * MULTIPLIER + 1)
    __asm__ volatile("" : "+r"(x));
}

void left(int depth);
void right(int depth);

__attribute__((noinline)) void left(int depth)
{
  if (depth == 0)
    spin(20000);
  else if (toss())
    left(depth - 1);
  else
    right(depth - 1);
  __asm__ volatile(""); /* keeps the calls from becoming jumps */
}

__attribute__((noinline)) void right(int depth)
{
  if (depth == 0)
    spin(20001);
  else if (toss())
    right(depth - 1);
  else
    left(depth - 1);
  __asm__ volatile("");
}

int main(int argc, char **argv)
{
  if (argc < 2) {
    fprintf(stderr, "usage: wander CPU_SECONDS [DEPTH]\n");
    return 2;
  }
  double seconds = strtod(argv[1], NULL);
  int depth = argc > 2 ? atoi(argv[2]) : 60;
  while ((double)clock() < seconds * CLOCKS_PER_SEC)
    for (int i = 0; i < 1000; i++)
      left(depth);
  return 0;
}
