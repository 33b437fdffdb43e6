/* Two callers with frames of one size take turns above the same recursion. The function at the
 * bottom tells which of them it really runs under.
 *
 * turns DEPTH MILLISECONDS_A_TURN MILLISECONDS [DEPTH_ABOVE_THEM] */
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noipa))

static volatile unsigned long sink;
static volatile int is_second;
static long turn;

static long microseconds(void)
{
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

#define SPIN()                                                                                     \
  for (long end = microseconds() + turn; microseconds() < end;)                                    \
    for (int i = 0; i < 5000; i++)                                                                 \
  sink++

KEEP static void under_first(void)
{
  SPIN();
}

KEEP static void under_second(void)
{
  SPIN();
}

KEEP static void descend(int depth)
{
  volatile char room[240];

  room[0] = 1;
  if (depth > 0)
    descend(depth - 1);
  else
    (is_second ? under_second : under_first)();
  sink += room[0];
}

KEEP static void first(int depth)
{
  is_second = 0;
  descend(depth);
  sink++;
}

KEEP static void second(int depth)
{
  is_second = 1;
  descend(depth);
  sink++;
}

KEEP static void take_turns(char **argv, int depth_above)
{
  volatile char room[240];

  room[0] = 1;
  if (depth_above > 0) {
    take_turns(argv, depth_above - 1);
    sink += room[0];
    return;
  }
  turn = atol(argv[2]) * 1000;
  for (long end = microseconds() + atol(argv[3]) * 1000; microseconds() < end;) {
    first(atoi(argv[1]));
    second(atoi(argv[1]));
  }
}

int main(int argc, char **argv)
{
  take_turns(argv, argc > 4 ? atoi(argv[4]) : 0);
  return 0;
}
