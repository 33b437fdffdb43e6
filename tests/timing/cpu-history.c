/* Who is blamed for a late wake-up. Times are microseconds. */
#include "timing/cpu-history.h"

#define HOG 1000

static void test_short_stretches_do_not_hide_a_long_one(void)
{
  for (guint32 seed = 0; seed < 200; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    OpfCpuHistory history = {0};
    guint64 now = 1000, woken = 0;
    guint32 tid = 1;

    for (guint32 step = 0; step <= 100 + seed % 50; step++) {
      guint32 next = step == 99 ? HOG : 2 + step;
      opf_cpu_history_switch(&history, now, tid, next);
      /* A delay within the last stretch is that thread's doing. */
      if (step > 0)
        g_assert_cmpuint(opf_cpu_history_occupant(&history, now - 5), ==, tid);
      woken = next == HOG ? now + 100 : woken;
      now += next == HOG ? 160000 : (guint64)g_rand_int_range(random, 10, 4000);
      tid = next;
    }
    g_assert_cmpuint(opf_cpu_history_occupant(&history, woken), ==, HOG);
    g_assert_cmpuint(opf_cpu_history_occupant(&history, now), ==, OPF_NONE);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/cpu-history/long-stretch", test_short_stretches_do_not_hide_a_long_one);
  return g_test_run();
}
