/* Which delays from a sample to a preemption are trusted, on made-up machines. */
#include "recorder/process/pinned/interrupt-time.h"

#include "base/units.h"

#define N_SAMPLES 3000

typedef struct {
  double interrupt;   /* its least length, in µs */
  double missed;      /* the share of samples after which the thread runs on to the next tick */
  double tick_length; /* in µs */
} Machine;

typedef struct {
  double doubted; /* of the samples whose interrupt preempted the thread */
  double fooled;  /* of all: trusted, though the thread ran on and the delay was over 60 µs */
} Shares;

static Shares run(OpfDelays *delays, Machine machine)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  guint n_prompt = 0, n_doubted = 0, n_fooled = 0;

  for (guint i = 0; i < N_SAMPLES; i++) {
    gboolean runs_on = g_rand_double(random) < machine.missed;
    double delay = machine.interrupt * g_rand_double_range(random, 1, 1.7) +
                   (runs_on ? g_rand_double(random) * machine.tick_length : 0);
    gboolean is_trusted = opf_delays_judge(delays, (guint64)(delay * OPF_NS_PER_US));

    n_prompt += !runs_on;
    n_doubted += !runs_on && !is_trusted;
    n_fooled += runs_on && is_trusted && delay > 60;
  }
  return (Shares){(double)n_doubted / MAX(n_prompt, 1), (double)n_fooled / N_SAMPLES};
}

static void test_slow_interrupts(void)
{
  for (guint length = 5; length <= 200; length += 5) {
    Shares shares = run(&(OpfDelays){0}, (Machine){length, 0.01, 4000});

    g_assert_cmpfloat(shares.doubted, <, 0.06);
    g_assert_cmpfloat(shares.fooled, <, 0.002);
  }
}

static void test_waits_for_a_tick(void)
{
  for (guint percent = 0; percent <= 100; percent += 5)
    for (guint tick = 1000; tick <= 4000; tick *= 4) {
      Shares shares = run(&(OpfDelays){0}, (Machine){20, percent / 100.0, tick});

      g_assert_cmpfloat(shares.doubted, ==, 0);
      g_assert_cmpfloat(shares.fooled, <, 0.005);
    }
}

/* Some threads run on until another timer, which always takes as long. */
static void test_a_second_peak(void)
{
  OpfDelays delays = {0};

  for (guint i = 0; i < N_SAMPLES; i++) {
    gboolean is_prompt = i % 10 != 9;
    g_assert_cmpint(opf_delays_judge(&delays, (is_prompt ? 25 : 175) * OPF_NS_PER_US), ==,
                    is_prompt);
  }
}

static void test_a_change_of_speed(void)
{
  OpfDelays delays = {0};

  for (guint round = 0; round < 20; round++)
    run(&delays, (Machine){20});
  g_assert_cmpfloat(run(&delays, (Machine){70}).doubted, <, 0.15);
  for (guint round = 0; round < 5; round++)
    run(&delays, (Machine){20});
  g_assert_false(opf_delays_judge(&delays, 100 * OPF_NS_PER_US));
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/interrupt-time/a-slow-machine-is-trusted", test_slow_interrupts);
  g_test_add_func("/interrupt-time/waits-for-a-tick-are-not", test_waits_for_a_tick);
  g_test_add_func("/interrupt-time/follows-a-change-of-speed", test_a_change_of_speed);
  g_test_add_func("/interrupt-time/a-second-peak-is-not", test_a_second_peak);
  return g_test_run();
}
