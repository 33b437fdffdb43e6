/* Spins beyond a copy of 2 KiB, then within it under one caller or two, and then beyond it again.
 *
 * dips CALLERS */
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noipa))

static volatile unsigned long sink;

#define SPINNER(name, bytes)                                                                       \
  KEEP static void name(void)                                                                      \
  {                                                                                                \
    volatile char room[bytes] = {0};                                                               \
    for (clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;)                              \
      for (int i = 0; i < 300000; i++)                                                             \
        sink += room[0];                                                                           \
  }

SPINNER(early, 1200)
SPINNER(shallow, 8)
SPINNER(late, 1200)

#define CALLER(name, call)                                                                         \
  KEEP static void name(void (*spin)(void))                                                        \
  {                                                                                                \
    volatile char room[100] = {0};                                                                 \
    call;                                                                                          \
    sink += room[0];                                                                               \
  }

CALLER(a, spin())
CALLER(b, a(spin))
CALLER(c, b(spin))
CALLER(d, c(spin))
CALLER(e, d(spin))
CALLER(f, e(spin))
CALLER(g, f(spin))
CALLER(h, g(spin))
CALLER(first, h(spin))
CALLER(second, h(spin))

int main(int argc, char **argv)
{
  first(early);
  if (atoi(argv[1]) == 2)
    second(shallow);
  first(shallow);
  first(late);
  return 0;
}
