/* What comparisons say about runs that are made by hand. */
#include "../support/made-runs.h"
#include "base/units.h"
#include "present/messages/comparison-text.h"

#define NO_CHANGE "No function changed by more than noise"

/* Takes the profiles. `query` may be NULL. */
static OpfComparison *compare_by(OpfProfile *taken_before, OpfProfile *taken_after,
                                 const OpfQuery *query)
{
  g_autoptr(OpfProfile) before = taken_before, after = taken_after;
  g_autoptr(OpfQuery) everything = opf_query_new();
  g_autoptr(GError) error = NULL;
  OpfComparison *comparison =
      opf_comparison_new(before, after, query ? query : everything, NULL, &error);

  g_assert_no_error(error);
  return comparison;
}

static void assert_says(const OpfComparison *comparison, const char *headline, const char *sentence)
{
  g_autofree char *said_first = opf_comparison_headline(comparison);
  g_autofree char *said_next = opf_comparison_sentence(comparison);

  g_assert_cmpstr(said_first, ==, headline);
  g_assert_cmpstr(said_next, ==, sentence);
}

static void assert_pair_says(OpfProfile *before, OpfProfile *after, const char *headline,
                             const char *sentence)
{
  g_autoptr(OpfComparison) comparison = compare_by(before, after, NULL);
  assert_says(comparison, headline, sentence);
}

static void assert_no_row_changed(const OpfComparison *comparison)
{
  g_assert_cmpuint(comparison->functions->len, >, 0);
  for (guint i = 0; i < comparison->functions->len; i++) {
    g_assert_false(g_array_index(comparison->functions, OpfFunctionChange, i).self.is_real);
    g_assert_false(g_array_index(comparison->functions, OpfFunctionChange, i).total.is_real);
  }
}

/* One run that computes. The arguments after the first are stacks with their milliseconds. */
G_GNUC_NULL_TERMINATED static OpfProfile *run_of(const char *build, ...)
{
  MadeRuns runs = made_runs_new(build, 0);
  va_list arguments;
  guint32 sum = 0;

  va_start(arguments, build);
  while (va_arg(arguments, const char *))
    sum += va_arg(arguments, guint32);
  va_end(arguments);
  made_run(&runs, sum, sum, 0, (OpfRun){0});
  va_start(arguments, build);
  for (const char *stack; (stack = va_arg(arguments, const char *));)
    made_work(&runs, stack, va_arg(arguments, guint32));
  va_end(arguments);
  return made_runs_end(&runs);
}

/* Runs that are alike but for a few milliseconds. With `n_ranks`, that many make one job. */
static OpfProfile *series_of(guint n_runs, guint32 milliseconds, OpfRun row, guint n_ranks)
{
  MadeRuns runs = made_runs_new("app", 0);

  for (guint i = 0; i < n_runs; i++) {
    g_autofree char *rank = n_ranks > 0 ? g_strdup_printf("%u", i % n_ranks) : NULL;
    guint32 length = milliseconds + (n_ranks > 0 ? 0 : 2 * i + 1 - n_runs);
    row.rank = rank;
    made_run(&runs, length, length, 0, row);
    made_work(&runs, "main:1;work:2", length);
  }
  return made_runs_end(&runs);
}

static OpfProfile *repeats_of(guint n_runs, guint32 milliseconds)
{
  return series_of(n_runs, milliseconds, (OpfRun){0}, 0);
}

static void test_gain_is_named(void)
{
  g_autoptr(OpfComparison) comparison = compare_by(
      run_of("app", "main:3;is_new(vector):10;find;memcmp", 1200, "main:3;is_new(vector):10;find",
             1060, "main:4;memcmp", 150, NULL),
      run_of("fixed", "main:5;is_new(set):12;insert", 40, "main:6;memcmp", 150, NULL), NULL);

  assert_says(
      comparison, "Elapsed time: 2.41 s to 190 ms, 12.7 times faster",
      "The largest gain is in find, called from is_new at app.c:10: 2.26 s to 0 s in total");
  /* main, is_new, find, memcmp and insert, each once. */
  g_assert_cmpuint(comparison->functions->len, ==, 5);
}

static void test_sentence_quotes_the_row(void)
{
  assert_pair_says(
      run_of("app", "main:1;a:2;copy", 300, "main:1;b:3;copy", 100, NULL),
      run_of("app", "main:1;a:2;copy", 300, "main:1;b:3;copy", 900, NULL),
      "Elapsed time: 400 ms to 1.20 s, 3.0 times slower",
      "The largest loss is in copy, called mostly from b at app.c:3: 400 ms to 1.20 s");
}

static void test_spread_change_is_named_by_its_branch(void)
{
  MadeRuns sides[] = {made_runs_new("app", 0), made_runs_new("app", 0)};

  for (guint32 side = 0; side < 2; side++) {
    made_run(&sides[side], 900 + 1200 * side, 900 + 1200 * side, 0, (OpfRun){0});
    made_work(&sides[side], "main:1;draw:2", 600);
    for (guint i = 0; i < 300; i++) {
      g_autofree char *stack = g_strdup_printf("main:1;parse:3;rule%u:4", i);
      made_work(&sides[side], stack, 1 + 4 * side);
    }
  }
  assert_pair_says(made_runs_end(&sides[0]), made_runs_end(&sides[1]),
                   "Elapsed time: 900 ms to 2.10 s, 2.3 times slower",
                   "The largest loss is in parse: 300 ms to 1.50 s in total");
}

static void test_small_changes_take_repeats(void)
{
  g_autoptr(OpfComparison) once = compare_by(repeats_of(1, 1000), repeats_of(1, 1150), NULL);
  g_autoptr(OpfComparison) often = compare_by(repeats_of(5, 1000), repeats_of(5, 1150), NULL);

  assert_says(once, "Elapsed time: 1.00 s to 1.15 s, may be noise", NO_CHANGE);
  g_assert_true(opf_comparison_is_unsure(once));
  g_assert_cmpint(opf_comparison_lead(often)->verdict, ==, OPF_VERDICT_REAL);
  g_assert_false(opf_comparison_is_unsure(often));
}

static void test_repeats_are_compared_by_run(void)
{
  g_autoptr(OpfComparison) comparison = compare_by(repeats_of(1, 1010), repeats_of(5, 1000), NULL);

  assert_says(comparison, "Elapsed time: 1.01 s to 1.00 s, within the spread between runs",
              NO_CHANGE);
  g_assert_cmpfloat_with_epsilon(comparison->after->cost.weight, 1e9, 1);
  assert_no_row_changed(comparison);
}

static void test_a_chosen_thread_stands_for_all_repeats(void)
{
  g_autoptr(OpfQuery) query = opf_query_new();

  opf_query_set_ids(query, OPF_SET_THREADS, &(guint32){2}, 1);
  g_autoptr(OpfComparison) comparison = compare_by(repeats_of(5, 1000), repeats_of(5, 1000), query);
  assert_says(comparison, "CPU time: 1.00 s, unchanged", NO_CHANGE);
}

static void test_ranks_are_no_repeats(void)
{
  g_autoptr(OpfComparison) wider =
      compare_by(series_of(2, 1000, (OpfRun){0}, 2), series_of(8, 1000, (OpfRun){0}, 8), NULL);
  g_autoptr(OpfComparison) twice =
      compare_by(series_of(4, 1000, (OpfRun){0}, 4), series_of(8, 1000, (OpfRun){0}, 4), NULL);

  g_assert_false(opf_comparison_knows_spread(wider));
  g_assert_cmpfloat(opf_comparison_lead(wider)->after, ==, 1e9);
  g_assert_cmpfloat(wider->after->cost.weight, ==, 8e9);
  g_assert_cmpuint(twice->sides.repeats[OPF_AFTER]->length, ==, 2);
  g_assert_cmpfloat(twice->after->cost.weight, ==, 4e9);
}

static void test_a_stopped_repeat_is_left_out(void)
{
  MadeRuns runs = made_runs_new("app", 0);

  for (guint i = 0; i < 3; i++) {
    guint32 length = i < 2 ? 1000 : 100;
    made_run(&runs, length, length, 0, (OpfRun){.outcome = i < 2 ? 0 : OPF_OUTCOME_STOPPED});
    made_work(&runs, "main:1;work:2", length);
  }
  g_autoptr(OpfComparison) comparison = compare_by(repeats_of(1, 1000), made_runs_end(&runs), NULL);
  assert_says(comparison, "Elapsed time: 1.00 s, unchanged", NO_CHANGE);
  g_assert_cmpfloat(comparison->after->cost.weight, ==, 1e9);
}

static void test_unfinished_runs_are_not_faster(void)
{
  assert_pair_says(repeats_of(1, 1000), series_of(1, 10, (OpfRun){.status = 2}, 0),
                   "Elapsed time: 1.00 s to 10.0 ms, but a run failed",
                   "The later run failed with exit status 2, so it may not have done all its work");
  assert_pair_says(series_of(1, 10, (OpfRun){.outcome = OPF_OUTCOME_KILLED, .status = 11}, 0),
                   repeats_of(1, 1000), "Elapsed time: 10.0 ms to 1.00 s, but a run failed",
                   "The earlier run was ended by signal 11, so it may not have done all its work");
  assert_pair_says(repeats_of(1, 1000),
                   series_of(1, 10, (OpfRun){.outcome = OPF_OUTCOME_STOPPED}, 0),
                   "Elapsed time: 1.00 s to 10.0 ms, but a run was stopped",
                   "A run was stopped early, so the two may not have done the same work");
}

/* Its recorder was killed, or is still at work. */
static OpfProfile *broken_off_after(guint n_whole, const char *simulated_caches)
{
  MadeRuns runs = made_runs_new("app", 0);

  for (guint i = 0; i <= n_whole; i++) {
    guint32 length = i < n_whole ? 1000 : 100;
    made_run(&runs, length, length, 0, (OpfRun){.simulated_caches = simulated_caches});
    made_work(&runs, "main:1;work:2", length);
  }
  OpfRun row = *(const OpfRun *)opf_builder_row(runs.builder, OPF_TABLE_RUNS, runs.run);
  row.outcome = OPF_OUTCOME_UNKNOWN;
  opf_builder_set(runs.builder, OPF_TABLE_RUNS, runs.run, &row);
  return made_runs_end(&runs);
}

static void test_a_part_of_a_capture_is_not_faster(void)
{
  g_autoptr(OpfProfile) simulation = broken_off_after(0, "32768,8,64");
  g_autoptr(OpfRepeats) part = opf_repeats_new(simulation);

  assert_pair_says(repeats_of(1, 1000), broken_off_after(0, NULL),
                   "Elapsed time: 1.00 s to 100 ms, but a run was stopped",
                   "A run was stopped early, so the two may not have done the same work");
  assert_pair_says(repeats_of(1, 1000), broken_off_after(2, NULL),
                   "Elapsed time: 1.00 s, unchanged", NO_CHANGE);
  g_assert_cmpfloat(opf_repeats_mean(part).elapsed, ==, 0);
  g_assert_cmpint(opf_find_unfairness(part, part), ==, OPF_UNFAIR_STOPPED);
}

static OpfProfile *server_for_ten_seconds(guint32 busy)
{
  MadeRuns runs = made_runs_new("app", 0);

  made_run(&runs, 10000, busy, 0, (OpfRun){.outcome = OPF_OUTCOME_STOPPED});
  made_work(&runs, "main:1;serve:2", busy);
  return made_runs_end(&runs);
}

static void test_runs_of_one_duration_lead_with_cpu_time(void)
{
  assert_pair_says(server_for_ten_seconds(4000), server_for_ten_seconds(1000),
                   "CPU time: 4.00 s to 1.00 s, 4.0 times faster",
                   "The largest gain is in serve: 4.00 s to 1.00 s");
}

static void test_pauses_do_not_count(void)
{
  MadeRuns runs = made_runs_new("app", 0);

  made_run(&runs, 5000, 1000, 0, (OpfRun){0});
  made_work(&runs, "main:1;work:2", 1000);
  opf_builder_add(runs.builder, OPF_TABLE_SPANS,
                  &(OpfSpan){1, 1 + 4 * OPF_NS_PER_SECOND, runs.run, OPF_NONE, OPF_NONE});
  assert_pair_says(repeats_of(1, 1000), made_runs_end(&runs), "Elapsed time: 1.00 s, unchanged",
                   NO_CHANGE);
}

/* An idle pool and a main thread wait for as long as the worker takes. */
static OpfProfile *fetcher(double sleep, double preempted, gboolean records_waits)
{
  MadeRuns runs = made_runs_new("app", 0);
  double elapsed = 400 + sleep + preempted;

  made_run(&runs, elapsed, 400, 0, (OpfRun){0});
  made_work(&runs, "worker:1;checksum:2", 400);
  if (records_waits) {
    made_wait(&runs, "main:5;pthread_join", elapsed, 0);
    made_wait(&runs, "idle:6;pthread_cond_wait", 8 * elapsed, 0);
    made_wait(&runs, "worker:1;wait_for_server:3;usleep;[sleeping]", sleep, 0);
    made_wait(&runs, "worker:1;checksum:2", preempted, OPF_SAMPLE_PREEMPTED);
  }
  return made_runs_end(&runs);
}

static void test_waiting_is_named(void)
{
  const char *headline = "Elapsed time: 3.40 s to 400 ms, 8.5 times faster";

  assert_pair_says(fetcher(3000, 0, TRUE), fetcher(0, 0, TRUE), headline,
                   "The largest gain is in wait_for_server, which waits less: 3.00 s to 0 s");
  assert_pair_says(fetcher(3000, 0, FALSE), fetcher(0, 0, TRUE), headline,
                   "CPU time is much the same, so the change is in waiting, or in how much work is "
                   "done at once");
}

static void test_a_busy_machine_is_not_a_slow_program(void)
{
  assert_pair_says(fetcher(0, 0, TRUE), fetcher(0, 800, TRUE),
                   "Elapsed time: 400 ms to 1.20 s, but the machine was busier in the slower run",
                   NO_CHANGE);
}

static OpfProfile *mapper(OpfKernelSight sight, guint32 system)
{
  MadeRuns runs = made_runs_new("app", (sight == OPF_KERNEL_STACKS ? 0 : OPF_EVENT_WITHOUT_KERNEL) |
                                           (sight == OPF_KERNEL_UNSEEN ? 0 : OPF_EVENT_ACCOUNTED));

  made_run(&runs, 700 + system, 700, system, (OpfRun){0});
  made_work(&runs, "main:1;compute:2", 700);
  if (sight != OPF_KERNEL_UNSEEN)
    made_work(&runs, sight == OPF_KERNEL_STACKS ? "main:3;mmap;clear_page_[k]" : "[kernel]",
              system);
  return made_runs_end(&runs);
}

static void test_only_what_both_saw_is_compared(void)
{
  static const char *const where_both_saw[] = {
      [OPF_KERNEL_UNSEEN] = "The largest loss is in the kernel: 100 ms to 3.30 s of system time",
      [OPF_KERNEL_TOTAL] = "The largest loss is in [kernel]: 100 ms to 3.30 s",
      [OPF_KERNEL_STACKS] =
          "The largest loss is in mmap, called from main at app.c:3: 100 ms to 3.30 s in total",
  };

  for (OpfKernelSight first = 0; first <= OPF_KERNEL_STACKS; first++) {
    for (OpfKernelSight second = 0; second <= OPF_KERNEL_STACKS; second++) {
      g_autoptr(OpfComparison) same = compare_by(mapper(first, 3300), mapper(second, 3300), NULL);
      g_auto(GStrv) notes = opf_comparison_notes(same);

      assert_says(same, "Elapsed time: 4.00 s, unchanged", NO_CHANGE);
      assert_no_row_changed(same);
      g_assert_cmpuint(g_strv_length(notes), ==, first != second);
      assert_pair_says(mapper(first, 100), mapper(second, 3300),
                       "Elapsed time: 800 ms to 4.00 s, 5.0 times slower",
                       where_both_saw[first == second ? first : OPF_KERNEL_UNSEEN]);
    }
  }
  assert_pair_says(mapper(OPF_KERNEL_TOTAL, 1), mapper(OPF_KERNEL_TOTAL, 35),
                   "Elapsed time: 701 ms to 735 ms, may be noise", NO_CHANGE);
  /* A run that never entered the kernel has no frame for it, and has missed nothing. */
  assert_pair_says(mapper(OPF_KERNEL_TOTAL, 0), mapper(OPF_KERNEL_TOTAL, 700),
                   "Elapsed time: 700 ms to 1.40 s, 2.0 times slower",
                   "The largest loss is in [kernel]: 0 s to 700 ms");
}

static void test_a_run_without_stacks_compares_by_self_cost(void)
{
  MadeRuns flat = made_runs_new("app", OPF_EVENT_WITHOUT_STACKS);

  made_run(&flat, 1000, 1000, 0, (OpfRun){0});
  made_work(&flat, "memcmp", 1000);
  g_autoptr(OpfComparison) comparison =
      compare_by(run_of("app", "main:1;find;memcmp", 1000, NULL), made_runs_end(&flat), NULL);
  assert_says(comparison, "Elapsed time: 1.00 s, unchanged", NO_CHANGE);
  assert_no_row_changed(comparison);
}

static void test_runs_without_a_common_event_compare_by_time(void)
{
  MadeRuns cycles = made_runs_new("app", 0);

  opf_builder_set(cycles.builder, OPF_TABLE_EVENTS, 0, &(OpfEvent){"cycles", OPF_UNIT_EVENTS});
  made_run(&cycles, 3000, 3000, 0, (OpfRun){0});
  made_work(&cycles, "main:1", 3000);
  assert_pair_says(made_runs_end(&cycles), repeats_of(1, 1000),
                   "Elapsed time: 3.00 s to 1.00 s, 3.0 times faster", "");
}

static void test_focus_follows_a_rebuild(void)
{
  g_autoptr(OpfQuery) query = opf_query_new();

  opf_query_add_transform(query, OPF_TRANSFORM_FOCUS, "work(long)", "fixed");
  g_autoptr(OpfComparison) comparison =
      compare_by(run_of("app", "main:1;work(int):2", 300, "main:1", 7, NULL),
                 run_of("fixed", "main:1;work(long):2", 100, "main:1", 7, NULL), query);
  assert_says(comparison, "CPU time: 300 ms to 100 ms, 3.0 times faster",
              "The largest gain is in work: 300 ms to 100 ms");
}

static void test_addresses_do_not_match_across_builds(void)
{
  g_autoptr(OpfComparison) same =
      compare_by(run_of("a", "?c+0x10", 9, NULL), run_of("a", "?c+0x10", 9, NULL), NULL);
  g_autoptr(OpfComparison) rebuilt =
      compare_by(run_of("a", "?c+0x10", 9, NULL), run_of("b", "?c+0x10", 9, NULL), NULL);

  g_assert_cmpuint(same->functions->len, ==, 1);
  g_assert_cmpuint(rebuilt->functions->len, ==, 2);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/compare/gain-is-named", test_gain_is_named);
  g_test_add_func("/compare/sentence-quotes-the-row", test_sentence_quotes_the_row);
  g_test_add_func("/compare/spread-change-is-named-by-its-branch",
                  test_spread_change_is_named_by_its_branch);
  g_test_add_func("/compare/small-changes-take-repeats", test_small_changes_take_repeats);
  g_test_add_func("/compare/repeats-are-compared-by-run", test_repeats_are_compared_by_run);
  g_test_add_func("/compare/a-chosen-thread-stands-for-all-repeats",
                  test_a_chosen_thread_stands_for_all_repeats);
  g_test_add_func("/compare/ranks-are-no-repeats", test_ranks_are_no_repeats);
  g_test_add_func("/compare/a-stopped-repeat-is-left-out", test_a_stopped_repeat_is_left_out);
  g_test_add_func("/compare/unfinished-runs-are-not-faster", test_unfinished_runs_are_not_faster);
  g_test_add_func("/compare/runs-of-one-duration-lead-with-cpu-time",
                  test_runs_of_one_duration_lead_with_cpu_time);
  g_test_add_func("/compare/pauses-do-not-count", test_pauses_do_not_count);
  g_test_add_func("/compare/waiting-is-named", test_waiting_is_named);
  g_test_add_func("/compare/a-busy-machine-is-not-a-slow-program",
                  test_a_busy_machine_is_not_a_slow_program);
  g_test_add_func("/compare/only-what-both-saw-is-compared", test_only_what_both_saw_is_compared);
  g_test_add_func("/compare/a-run-without-stacks-compares-by-self-cost",
                  test_a_run_without_stacks_compares_by_self_cost);
  g_test_add_func("/compare/runs-without-a-common-event-compare-by-time",
                  test_runs_without_a_common_event_compare_by_time);
  g_test_add_func("/compare/focus-follows-a-rebuild", test_focus_follows_a_rebuild);
  g_test_add_func("/compare/addresses-do-not-match-across-builds",
                  test_addresses_do_not_match_across_builds);
  g_test_add_func("/compare/part-of-a-capture", test_a_part_of_a_capture_is_not_faster);
  return g_test_run();
}
