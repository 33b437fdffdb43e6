/* Plays made-up wakings to timing/rhythm.h, and holds the figures against a plain sort. */
#include <stdlib.h>

#include "query/timing/latency.h"
#include "timing/rhythm.h"
#include "timing/tally.h"

#define US ((guint64)OPF_NS_PER_US)
#define MS ((guint64)OPF_NS_PER_MS)

static void note(guint64 start, guint64 end, gpointer lengths)
{
  g_array_append_vals(lengths, &(guint64){end - start}, 1);
}

static guint64 pick(GRand *random, guint64 least, guint64 most)
{
  return (guint64)g_rand_double_range(random, (double)least, (double)most);
}

static void test_periods_are_found_among_other_wakings(void)
{
  for (guint32 seed = 0; seed < 100; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autoptr(GArray) truth = g_array_new(FALSE, FALSE, sizeof(guint64));
    guint64 period = pick(random, 100 * US, 100 * MS), now = 1;
    OpfRhythm rhythm = {0};

    for (guint i = 0; i < 5; i++)
      opf_rhythm_wake(&rhythm, now += period * (2 + i), note, found);
    for (guint i = 0; i < 500; i++) {
      gboolean may_be_odd = i > 20 && i < 490 && i % 4 == 0;
      guint way = may_be_odd ? (guint)g_rand_int_range(random, 0, 10) : 9;
      guint64 length = way < 2 ? pick(random, 2 * period, 50 * period)
                               : pick(random, period - period / 20, period + period / 20);

      /* A long wait for a lock has a look, and a short one has none. */
      if (way == 1)
        opf_rhythm_see_sleep(&rhythm, 2);
      if (way == 1 || way == 2)
        opf_rhythm_wake(&rhythm, now + (way == 1 ? length - period / 2 : period / 5), note, found);
      opf_rhythm_see_sleep(&rhythm, 1);
      opf_rhythm_wake(&rhythm, now += length, note, found);
      g_array_append_val(truth, length);
    }
    opf_rhythm_wake(&rhythm, now + 1000 * period, note, found);
    opf_rhythm_break(&rhythm, note, found);
    g_assert_cmpmem(found->data, found->len * sizeof(guint64), truth->data,
                    truth->len * sizeof(guint64));
  }
}

static void test_few_periods_and_none(void)
{
  static const struct {
    guint64 period;
    guint n_wakings, n_found;
  } cases[] = {{100 * MS, 10, 9}, {100 * MS, 4, 0}, {2 * US, 100000, 0}};

  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(guint64));
    OpfRhythm rhythm = {0};

    for (guint k = 1; k <= cases[i].n_wakings; k++)
      opf_rhythm_wake(&rhythm, k * cases[i].period, note, found);
    g_assert_cmpuint(rhythm.held->len, <=, 256);
    opf_rhythm_break(&rhythm, note, found);
    g_assert_cmpuint(found->len, ==, cases[i].n_found);
  }
}

static int compare(const void *a, const void *b)
{
  return (*(const guint64 *)a > *(const guint64 *)b) - (*(const guint64 *)a < *(const guint64 *)b);
}

static void assert_close(guint64 ours, guint64 real)
{
  g_assert_cmpuint(ours, >=, real);
  g_assert_cmpuint(ours, <=, real + real / 500);
}

static void test_figures_match_a_sort(void)
{
  enum {
    N = 20000
  };

  for (guint32 seed = 0; seed < 10; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfBuilder) builder = opf_builder_new();
    g_autofree guint64 *lengths = g_new(guint64, N);
    guint64 period = pick(random, 100 * US, 100 * MS), now = 1;

    opf_builder_add(builder, OPF_TABLE_RUNS, &(OpfRun){0});
    opf_builder_add(builder, OPF_TABLE_PROCESSES, &(OpfProcess){.parent = OPF_NONE});
    OpfTimeTally *tally = opf_time_tally_new(
        builder, opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){0}), OPF_TIMING_PERIOD);
    for (guint i = 0; i < N; now += lengths[i++]) {
      lengths[i] = pick(random, period, i % 30 ? period + period / 10 : 9 * period);
      opf_time_tally_add(tally, lengths[i]);
      opf_time_tally_add_outlier(tally, now, now + lengths[i], NULL, NULL);
      if (i % 1000 == 999)
        opf_time_tally_flush(tally);
    }
    opf_time_tally_free(tally);
    qsort(lengths, N, sizeof *lengths, compare);

    g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
    g_autoptr(OpfLatency) latency = opf_latency_new(filter, NULL, NULL);
    const OpfPeriodicThread *thread = latency->threads;
    g_auto(OpfBars) bars = opf_bars_of(&thread->period, 50);
    double in_bars = 0;

    g_assert_cmpuint(profile->n_timings, <, 1000);
    assert_close(thread->period.median, lengths[N / 2 - 1]);
    assert_close(thread->period.p99, lengths[N / 100 * 99 - 1]);
    g_assert_cmpuint(thread->period.max, ==, lengths[N - 1]);
    g_assert_cmpuint(thread->outliers->len, ==, 10);
    for (guint i = 0; i < thread->outliers->len; i++) {
      const OpfSpan *span = g_array_index(thread->outliers, OpfOutlier, i).span;
      g_assert_cmpuint(span->end - span->start, ==, lengths[N - 1 - i]);
    }
    for (guint i = 0; i < bars.n_bars; i++)
      in_bars += bars.counts[i];
    g_assert_cmpfloat(in_bars, ==, N);
    g_assert_cmpuint(bars.n_bars, <=, 52);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/rhythms/periods", test_periods_are_found_among_other_wakings);
  g_test_add_func("/rhythms/few", test_few_periods_and_none);
  g_test_add_func("/rhythms/figures", test_figures_match_a_sort);
  return g_test_run();
}
