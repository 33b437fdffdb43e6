// Has gcc make several copies of each function: inlined ones, a clone and a cold part.
#include <cstdlib>

#define KEEP __attribute__((noinline))
#define SPIN(x)                                                                                    \
  for (long step = 0; step < 8000000; step++)                                                      \
  x = x * x % 1000003 + 7

static volatile unsigned sink;

KEEP __attribute__((cold)) void complain()
{
  sink++;
}

KEEP unsigned parted(unsigned x)
{
  if (sink == 0) {
    complain();
    SPIN(x);
  }
  return x;
}

KEEP static unsigned cloned(unsigned x, unsigned factor)
{
  SPIN(x);
  return x * factor;
}

namespace
{
struct Both {
  static inline __attribute__((always_inline)) unsigned ways(unsigned x)
  {
    SPIN(x);
    return x;
  }
};
} // namespace

template <typename Call> KEEP unsigned apply(Call call, unsigned x)
{
  return call(x) + 1;
}

int main()
{
  unsigned (*volatile pointer)(unsigned) = Both::ways;
  auto first = [](unsigned x) {
    SPIN(x);
    return x;
  };
  auto second = [](unsigned x) {
    SPIN(x);
    return x + 1;
  };
  sink = apply(second, apply(first, pointer(Both::ways(cloned(parted(sink + 2), 5)))));
  return EXIT_SUCCESS;
}
