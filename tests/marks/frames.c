/* The budget that frames of a known beat are given. */
#include "query/marks/frames.h"

#include "base/units.h"
#include "model/builder.h"

#define N_FRAMES 200

/* The rate of the budget, for frames that come `rate` times a second and fill `load` of that. */
static guint64 budget_rate(double rate, double load, double jitter)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfRunId run = opf_builder_add(builder, OPF_TABLE_RUNS, &(OpfRun){0});
  double beat = OPF_NS_PER_SECOND / rate;

  for (guint i = 1; i <= N_FRAMES; i++) {
    double start = beat * (i + g_rand_double_range(random, -jitter, jitter));
    if (i % 10 != 0)
      opf_builder_add(builder, OPF_TABLE_SPANS,
                      &(OpfSpan){(guint64)start, (guint64)(start + load * beat), run, OPF_NONE,
                                 OPF_NONE, OPF_SPAN_FRAME});
  }
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  return OPF_NS_PER_SECOND / opf_frame_budget(profile, NULL);
}

static void test_a_faster_screen_is_noticed(void)
{
  const guint rates[] = {60, 75, 90, 120, 144, 165, 240};

  for (gsize i = 0; i < G_N_ELEMENTS(rates); i++)
    g_assert_cmpuint(budget_rate(rates[i], 0.4, 0.03), ==, rates[i]);
}

static void test_other_beats_leave_the_usual_budget(void)
{
  g_assert_cmpuint(budget_rate(30, 0.9, 0.01), ==, 60);
  g_assert_cmpuint(budget_rate(120, 0.99, 0.001), ==, 60);
  g_assert_cmpuint(budget_rate(120, 0.05, 0.45), ==, 60);
}

/* The faster screen gets most of the frames only in the last snapshots. */
static void test_a_growing_profile(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfMemo) memo = opf_memo_new();
  guint64 now = 0;

  for (guint update = 0; update < 12; update++) {
    for (guint i = 0; i < 10; i++) {
      now += OPF_NS_PER_SECOND / (update < 5 ? 60 : 144);
      opf_builder_add(builder, OPF_TABLE_SPANS,
                      &(OpfSpan){now, now + 1, OPF_NONE, OPF_NONE, OPF_NONE, OPF_SPAN_FRAME});
    }
    g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
    g_assert_cmpuint(opf_frame_budget(profile, memo), ==,
                     OPF_NS_PER_SECOND / (update < 9 ? 60 : 144));
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/frames/faster-screen", test_a_faster_screen_is_noticed);
  g_test_add_func("/frames/other-beats", test_other_beats_leave_the_usual_budget);
  g_test_add_func("/frames/growing", test_a_growing_profile);
  return g_test_run();
}
