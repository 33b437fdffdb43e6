/* Spends its time under main, outer, middle (inlined), leaf and stir (inlined).
 * Usage: chain [MILLIONS OF STEPS] */
#include <stdlib.h>

static volatile unsigned sink;

static inline __attribute__((always_inline)) unsigned stir(unsigned x)
{
  return x * x % 1000003 + 7; /* HOT */
}

__attribute__((noinline)) unsigned leaf(unsigned x, long steps)
{
  while (steps--)
    x = stir(x);
  return x;
}

static inline __attribute__((always_inline)) unsigned middle(unsigned x, long steps)
{
  return leaf(x + 1, steps) + 1;
}

__attribute__((noinline)) unsigned outer(unsigned x, long steps)
{
  return middle(x, steps) * 3;
}

int main(int argc, char **argv)
{
  sink = outer(sink, (argc > 1 ? atol(argv[1]) : 20) * 1000000);
  return 0;
}
