/* The filter by spans against a count of nanoseconds, and what is said of stalls. */
#include "present/messages/stall-text.h"
#include "query/account/findings.h"
#include "support/made-runs.h"

#define MS ((guint64)OPF_NS_PER_MS)
#define LENGTH 300
#define N_THREADS 3

static void test_the_filter_keeps_the_covered_time(void)
{
  for (guint32 seed = 0; seed < 200; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfBuilder) builder = opf_builder_new();
    g_autoptr(OpfQuery) query = opf_query_new();
    OpfEventId running = opf_builder_event(builder, "cpu-clock", OPF_UNIT_NANOSECONDS);
    OpfEventId waiting = opf_builder_event(builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
    gboolean is_covered[N_THREADS][LENGTH + 1] = {{0}};
    guint scope = seed % 3;
    double expected = 0;

    opf_builder_add(builder, OPF_TABLE_RUNS, &(OpfRun){.end = LENGTH});
    for (guint32 i = 0; i < N_THREADS; i++) {
      opf_builder_add(builder, OPF_TABLE_PROCESSES, &(OpfProcess){.parent = OPF_NONE, .pid = i});
      opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){.process = i / 2, .tid = i});
    }
    for (guint i = 0; i < 12; i++) {
      guint32 owner = (guint32)g_rand_int_range(random, 0, N_THREADS);
      OpfSpan span = {(guint64)g_rand_int_range(random, 0, LENGTH - 40),
                      .process = scope > 0 ? owner / 2 : OPF_NONE,
                      .thread = scope > 1 ? owner : OPF_NONE, .kind = OPF_SPAN_MARK,
                      .name = i % 4 ? "wanted" : "other"};

      span.end = span.start + (guint64)g_rand_int_range(random, 0, 40);
      opf_builder_add(builder, OPF_TABLE_SPANS, &span);
      for (guint32 thread = 0; thread < N_THREADS && i % 4 && span.end - span.start > 5; thread++)
        for (guint64 time = span.start + 1; time <= span.end; time++)
          is_covered[thread][time] |=
              scope == 0 || (scope == 1 ? thread / 2 == owner / 2 : thread == owner);
    }
    for (guint i = 0; i < 60; i++) {
      gint32 time = g_rand_int_range(random, 1, LENGTH);
      gint32 length = i % 2 ? g_rand_int_range(random, 1, time + 1) : 1;
      OpfSample sample = {(guint64)time, length, OPF_NONE, i % N_THREADS, 1, OPF_NO_CPU};

      opf_builder_add_sample(builder, i % 2 ? waiting : running, &sample);
      for (gint32 back = 0; back < length; back++)
        expected += is_covered[sample.thread][time - back];
    }
    opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
    opf_query_set_inside(query, &(OpfSpanChoice){OPF_SPAN_MARK, NULL, "wanted", 5});

    g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
    g_assert_cmpfloat(filter->cost.weight, ==, expected);
  }
}

static void test_a_stall_is_blamed_on_the_function_that_has_most_of_it(void)
{
  MadeRuns runs = made_runs_new("app", 0);

  /* A made run's samples all end with it. */
  for (guint i = 0; i < 2; i++) {
    made_run(&runs, 120, 120, 0, (OpfRun){0});
    made_work(&runs, "main:1;on_click:10;a:20", 40);
    made_work(&runs, "main:1;on_click:11;b:30", 50);
    made_work(&runs, "main:1;on_click:12;c:40;memcpy", 30);
    opf_builder_add(
        runs.builder, OPF_TABLE_SPANS,
        &(OpfSpan){runs.now - 120 * MS, runs.now, runs.run, i, runs.thread, OPF_SPAN_STALL});
  }
  g_autoptr(OpfProfile) profile = made_runs_end(&runs);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
  g_autoptr(OpfStalls) stalls = opf_stalls_new(filter, OPF_STALL_TIME, NULL, NULL);
  g_autoptr(OpfStalls) longer = opf_stalls_new(filter, 120 * MS, NULL, NULL);
  g_autofree char *text = opf_stalls_text(stalls);

  g_assert_cmpuint(stalls->n_groups, ==, 1);
  g_assert_cmpuint(profile->locations[stalls->list[1].cause.site].line, ==, 11);
  g_assert_true(g_pattern_match_simple("2 stalls of about 120*ms, in on_click, *:11", text));
  g_assert_cmpuint(longer->length, ==, 0);
}

static void test_neighbouring_periods_share_a_sample(void)
{
  MadeRuns runs = made_runs_new("app", 0);

  made_run(&runs, 30, 30, 0, (OpfRun){0});
  opf_builder_add_sample(runs.builder,
                         opf_builder_event(runs.builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS),
                         &(OpfSample){.time = runs.now,
                                      .weight = 30.0 * MS,
                                      .stack = OPF_NONE,
                                      .thread = runs.thread,
                                      .count = 1});
  for (guint64 i = 0; i < 3; i++)
    opf_builder_add(runs.builder, OPF_TABLE_SPANS,
                    &(OpfSpan){runs.now - (i + 1) * 10 * MS, runs.now - i * 10 * MS, runs.run, 0,
                               runs.thread, OPF_SPAN_LONG_PERIOD});
  g_autoptr(OpfProfile) profile = made_runs_end(&runs);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
  g_autoptr(OpfStalls) periods = opf_stalls_new_of_long_periods(filter, (guint64[]){0}, NULL, NULL);

  g_assert_cmpuint(profile->n_spans, ==, 3);
  for (guint32 i = 0; i < profile->n_spans; i++)
    g_assert_cmpfloat(opf_stalls_find(periods, &profile->spans[i])->times[OPF_THREAD_SLEEPING], ==,
                      10.0 * MS);
}

/* Each period sleeps for 20 ms and computes for 5. One has 4 ms more, before that sleep. */
static void test_a_long_period_is_blamed_on_what_the_others_lack(void)
{
  for (OpfThreadState state = 0; state < OPF_N_THREAD_STATES; state++) {
    MadeRuns runs = made_runs_new("app", 0);

    made_run(&runs, 1000, 0, 0, (OpfRun){0});
    runs.now -= 1000 * MS;
    for (guint i = 0; i < 30; i++) {
      guint64 start = runs.now;
      guint work = i == 9 && state == OPF_THREAD_RUNNING ? 9 : 5;

      runs.now += work * MS;
      made_work(&runs, "main:1;work:10", work);
      if (i == 9 && state != OPF_THREAD_RUNNING) {
        runs.now += 4 * MS;
        made_wait(&runs, "main:2;extra:20", 4,
                  state == OPF_THREAD_PREEMPTED ? OPF_SAMPLE_PREEMPTED : 0);
      }
      runs.now += 20 * MS;
      made_wait(&runs, "main:3;rest:30", 20, 0);
      if (i == 9)
        opf_builder_add(
            runs.builder, OPF_TABLE_SPANS,
            &(OpfSpan){start, runs.now, runs.run, 0, runs.thread, OPF_SPAN_LONG_PERIOD});
    }
    g_autoptr(OpfProfile) profile = made_runs_end(&runs);
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
    g_autoptr(OpfStalls) periods =
        opf_stalls_new_of_long_periods(filter, (guint64[]){25 * MS}, NULL, NULL);
    const OpfStallCause *cause = &periods->list[0].cause;

    g_assert_cmpint(cause->state, ==, state);
    g_assert_cmpuint(profile->locations[cause->site].line, ==,
                     state == OPF_THREAD_SLEEPING ? 20 : 10);
  }
}

/* Most blocks of samples have no part in any period, and a long wait reaches back over several. */
static void test_periods_among_many_blocks(void)
{
  for (guint32 seed = 0; seed < 10; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    MadeRuns runs = made_runs_new("app", 0);
    const guint64 length = 10 * OPF_BLOCK_LENGTH, periods[] = {10, 10};
    const guint64 asleep_from = 2 * OPF_BLOCK_LENGTH, asleep_until = 6 * OPF_BLOCK_LENGTH;

    made_run(&runs, 1, 1, 0, (OpfRun){0});
    OpfEventId waiting = opf_builder_event(runs.builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
    OpfThreadId other =
        opf_builder_add(runs.builder, OPF_TABLE_THREADS, &(OpfThread){"other", 0, 7});
    for (guint64 time = 1; time <= length; time++) {
      opf_builder_add_sample(runs.builder, waiting,
                             &(OpfSample){time * MS, MS, OPF_NONE, other, 1});
      if (time <= asleep_from || time > asleep_until)
        opf_builder_add_sample(runs.builder, 0,
                               &(OpfSample){time * MS, MS, OPF_NONE, runs.thread, 1});
    }
    opf_builder_add_sample(runs.builder, waiting,
                           &(OpfSample){asleep_until * MS,
                                        (double)((asleep_until - asleep_from) * MS), OPF_NONE,
                                        runs.thread, 1});
    for (guint64 start = g_rand_int(random) % 9000; start + 50 < length;
         start += 50 + g_rand_int(random) % 15000)
      opf_builder_add(
          runs.builder, OPF_TABLE_SPANS,
          &(OpfSpan){start * MS, (start + 50) * MS, .thread = runs.thread, OPF_SPAN_LONG_PERIOD});

    g_autoptr(OpfProfile) profile = made_runs_end(&runs);
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
    g_autoptr(OpfStalls) found = opf_stalls_new_of_long_periods(filter, periods, NULL, NULL);

    g_assert_cmpuint(found->length, >, 2);
    for (const OpfStall *period = found->list; period < found->list + found->length; period++) {
      double asleep = (double)CLAMP(period->span->end, asleep_from * MS, asleep_until * MS) -
                      (double)CLAMP(period->span->start, asleep_from * MS, asleep_until * MS);

      g_assert_cmpfloat(period->times[OPF_THREAD_SLEEPING], ==, asleep);
      g_assert_cmpfloat(period->times[OPF_THREAD_RUNNING], ==, 50.0 * MS - asleep);
    }
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/spans/filter", test_the_filter_keeps_the_covered_time);
  g_test_add_func("/spans/blame", test_a_stall_is_blamed_on_the_function_that_has_most_of_it);
  g_test_add_func("/spans/neighbours", test_neighbouring_periods_share_a_sample);
  g_test_add_func("/spans/excess", test_a_long_period_is_blamed_on_what_the_others_lack);
  g_test_add_func("/spans/many-blocks", test_periods_among_many_blocks);
  return g_test_run();
}
