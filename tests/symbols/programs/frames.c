/* Each shape of frame that a compiler makes, over old frames that are left in its locals. */
#include <alloca.h>
#include <stdlib.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile long sink;

KEEP static void rest(volatile void *room)
{
  sink += getppid() + (room != NULL);
}

KEEP static void litter(int depth)
{
  if (depth > 0)
    litter(depth - 1);
  rest(NULL);
  sink++;
}

static void (*volatile litter_pointer)(int) = litter;

KEEP static void litter_through_pointer(void)
{
  litter_pointer(4);
  sink++;
}

KEEP static void untouched_locals(void)
{
  volatile char room[700];
  rest(room);
}

KEEP static void varying(size_t size)
{
  volatile char room[size];
  rest(room);
}

KEEP static void growing(int rounds)
{
  for (int i = 0; i < rounds; i++) {
    if (i % 2)
      rest(alloca(96));
    rest(NULL);
  }
}

KEEP static void realigned(void)
{
  __attribute__((aligned(256))) volatile char room[40];
  rest(room);
}

KEEP static void realigned_and_varying(size_t size)
{
  __attribute__((aligned(64))) volatile char room[40];
  rest(room);
  rest(alloca(size));
  sink++;
}

KEEP static void probed(void)
{
  volatile char room[70000];
  rest(room);
}

KEEP void many_arguments(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
  rest(NULL);
  sink += a + b + c + d + e + f + g + h + i;
}

KEEP static void switching(int which)
{
  volatile char room[100];

  switch (which) {
  case 0:
    many_arguments(1, 2, 3, 4, 5, 6, sink, sink, sink);
    break;
  case 1:
    rest(room);
    break;
  case 2:
    sink *= 3;
    break;
  case 3:
    untouched_locals();
    break;
  case 4:
    many_arguments(sink, 2, 3, 4, 5, 6, 7, 8, 9);
    sink--;
    break;
  case 5:
    abort();
  }
  sink++;
}

KEEP __attribute__((cold)) static void complain(void)
{
  rest(NULL);
  sink++;
}

KEEP static void with_cold_part(int is_rare)
{
  volatile char room[300];
  if (is_rare)
    complain();
  rest(room);
}

KEEP static void tail_caller(size_t size)
{
  varying(size + 16);
}

KEEP __attribute__((noreturn)) static void leave(void)
{
  volatile char room[200];
  rest(room);
  _exit(0);
}

#define OVER_LITTER(call) (litter(12), litter_through_pointer(), call)

int main(int argc, char **argv)
{
  size_t size = (size_t)argc * 600;

  OVER_LITTER(untouched_locals());
  OVER_LITTER(varying(size));
  OVER_LITTER(growing(argc + 4));
  OVER_LITTER(realigned());
  OVER_LITTER(realigned_and_varying(size));
  OVER_LITTER(probed());
  for (int which = 0; which < argc + 4; which++)
    OVER_LITTER(switching(which));
  OVER_LITTER(with_cold_part(argc));
  OVER_LITTER(tail_caller(size));
  OVER_LITTER(leave());
}
