/* Scaling, means, spreads and ratios, on made-up readings. */
#include <math.h>

#include "base/message.h"
#include "base/units.h"
#include "model/builder.h"
#include "present/messages/counter-text.h"
#include "present/sheets/counter-sheets.h"

static OpfRunId add_run(OpfBuilder *builder, guint64 elapsed)
{
  return opf_builder_add(builder, OPF_TABLE_RUNS, &(OpfRun){.start = 5, .end = 5 + elapsed});
}

static OpfCounter reading(const char *name, OpfRunId run, guint64 value)
{
  return (OpfCounter){name, OPF_UNIT_EVENTS, "", run, OPF_NONE, OPF_NO_CPU, value, 100, 100};
}

static void add(OpfBuilder *builder, OpfCounter row)
{
  opf_builder_add(builder, OPF_TABLE_COUNTERS, &row);
}

static OpfCounterSummary *summarize(OpfBuilder *builder)
{
  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  return opf_counter_summary_new(profile);
}

static const OpfCounterFigure *figure_at(const OpfCounterScope *scope, guint index)
{
  g_assert_cmpuint(index, <, scope->figures->len);
  return &g_array_index(scope->figures, OpfCounterFigure, index);
}

static void assert_reads(const OpfCounterFigure *figure, const char *value, const char *warning)
{
  g_autofree char *value_text = opf_counter_figure_text(figure);
  g_autofree char *warning_text = opf_counter_figure_warning(figure);
  g_assert_cmpstr(value_text, ==, value);
  g_assert_true(g_pattern_match_simple(warning, warning_text));
}

static void test_states(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfRunId run = add_run(builder, 1000);
  OpfCounter rows[] = {reading("shared", run, 300), reading("starved", run, 0),
                       reading("absent", run, 0), reading("none", run, 0),
                       reading("energy", run, 8)};
  rows[0].time_running = 25;
  rows[1].time_running = 0;
  rows[2].problem = "no such thing";
  rows[4].unit = "0.25 Joules";
  for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
    add(builder, rows[i]);

  g_autoptr(OpfCounterSummary) summary = summarize(builder);
  assert_reads(figure_at(&summary->total, 0), "1200", "*25.0%*");
  assert_reads(figure_at(&summary->total, 1), "not counted", "*taken by other events");
  assert_reads(figure_at(&summary->total, 2), "not supported", "no such thing");
  assert_reads(figure_at(&summary->total, 3), "0", "");
  assert_reads(figure_at(&summary->total, 4), "2 Joules", "");
}

static void test_ratios(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfRunId run = add_run(builder, 1000);
  add(builder, reading("task-clock", run, 500));
  add(builder, reading("CPU_CLK_UNHALTED", run, 2000));
  add(builder, reading("instructions", run, 3000));
  add(builder, reading("branches:u", run, 400));
  add(builder, reading("branch-misses:u", run, 10));
  add(builder, reading("cache-references:u", run, 100));
  add(builder, reading("cache-misses:k", run, 50));
  add(builder, reading("LLC-loads", run, 0));
  add(builder, reading("LLC-load-misses", run, 0));

  g_autoptr(OpfCounterSummary) summary = summarize(builder);
  const OpfCounterScope *total = &summary->total;
  g_assert_cmpuint(total->metrics->len, ==, 4);
  g_assert_cmpfloat(opf_counter_scope_metric(total, "cpus-used")->value, ==, 0.5);
  g_assert_cmpfloat(opf_counter_scope_metric(total, "ghz")->value, ==, 4);
  g_assert_cmpfloat(opf_counter_scope_metric(total, "ipc")->value, ==, 1.5);
  g_autofree char *rate = opf_metric_text(opf_counter_scope_metric(total, "branch-miss-rate"));
  g_assert_cmpstr(rate, ==, "2.5%");
}

static void test_ratios_without_kernel(void)
{
  for (int is_sampled = 0; is_sampled < 2; is_sampled++) {
    g_autoptr(OpfBuilder) builder = opf_builder_new();
    OpfRunId run = add_run(builder, 1000);
    OpfCounter refused = reading("cpu-migrations", run, 0);
    refused.problem = OPF_MESSAGE("needs-kernel-grant");
    if (is_sampled)
      add(builder, refused);
    else
      opf_builder_warn(builder, NULL, "user-space-only");
    add(builder, reading("task-clock", run, 500));
    add(builder, reading("cycles", run, 200));
    add(builder, reading("instructions:u", run, 300));

    g_autoptr(OpfCounterSummary) summary = summarize(builder);
    g_assert_null(opf_counter_scope_metric(&summary->total, "ghz"));
    g_assert_cmpfloat(opf_counter_scope_metric(&summary->total, "ipc")->value, ==, 1.5);
    g_assert_cmpfloat(opf_counter_scope_metric(&summary->total, "cpus-used")->value, ==, 0.5);
  }
}

static void test_threads_match_across_runs(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  for (guint i = 0; i < 2; i++) {
    OpfRunId run = add_run(builder, 1000);
    OpfProcessId process =
        opf_builder_add(builder, OPF_TABLE_PROCESSES, &(OpfProcess){"p", "", run, OPF_NONE, i + 1});
    for (guint worker = 1; worker <= 2; worker++) {
      OpfCounter row = reading("cs", run, 100 * worker + 10 * i);
      row.thread = opf_builder_add(builder, OPF_TABLE_THREADS,
                                   &(OpfThread){"worker", process, 10 * i + worker});
      add(builder, row);
    }
  }
  g_autoptr(OpfCounterSummary) summary = summarize(builder);
  g_assert_cmpuint(summary->threads->len, ==, 2);
  for (guint i = 0; i < 2; i++)
    g_assert_cmpfloat(
        figure_at(&g_array_index(summary->threads, OpfCounterScope, i), 0)->value.mean, ==,
        105 + 100 * i);
}

static void test_random_runs(void)
{
  enum {
    MOST = 6
  };
  static const char *const names[MOST] = {"a", "b", "c", "d", "e", "f"};
  for (guint32 seed = 0; seed < 50; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfBuilder) builder = opf_builder_new();
    int n_runs = g_rand_int_range(random, 2, 9), n_names = g_rand_int_range(random, 1, MOST + 1);
    double sums[MOST] = {0}, squares[MOST] = {0};
    for (int run = 0; run < n_runs; run++) {
      add_run(builder, 1000);
      for (int i = 0; i < n_names; i++) {
        OpfCounter row = reading(names[i], run, g_rand_int_range(random, 0, 1000));
        row.time_running = g_rand_int_range(random, 1, 101);
        add(builder, row);
        double scaled = (double)row.value * 100 / (double)row.time_running;
        sums[i] += scaled;
        squares[i] += scaled * scaled;
      }
    }
    g_autoptr(OpfCounterSummary) summary = summarize(builder);
    g_assert_cmpuint(summary->n_runs, ==, n_runs);
    for (int i = 0; i < n_names; i++) {
      OpfSpread found = figure_at(&summary->total, i)->value;
      double stddev = sqrt((squares[i] - sums[i] * sums[i] / n_runs) / (n_runs - 1));
      g_assert_cmpfloat_with_epsilon(found.mean, sums[i] / n_runs, 1e-3);
      g_assert_cmpfloat_with_epsilon(found.stddev, stddev, 1e-3);
    }
  }
}

static void test_empty_and_sparse(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfCounterSummary) empty = summarize(builder);
  g_assert_cmpuint(empty->total.figures->len + empty->n_runs, ==, 0);

  OpfRunId run = add_run(builder, 1000);
  for (guint cpu = 0; cpu < 4000; cpu++) {
    g_autofree char *name = g_strdup_printf("only-on-%u", cpu);
    OpfCounter row = reading(name, run, 1);
    row.cpu = cpu;
    add(builder, row);
  }
  g_autoptr(OpfCounterSummary) sparse = summarize(builder);
  g_assert_cmpuint(sparse->cpus->len, ==, 0);
}

/* Whether the window's note on cache-misses has `words`, after runs on these processors. */
static gboolean explains_with(const char *first, const char *second, const char *words)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();

  add(builder, reading("cache-misses:u",
                       opf_builder_add(builder, OPF_TABLE_RUNS, &(OpfRun){.processor = first}), 5));
  opf_builder_add(builder, OPF_TABLE_RUNS, &(OpfRun){.processor = second});
  g_autoptr(OpfCounterSummary) summary = summarize(builder);
  g_autoptr(OpfSheet) sheet = opf_counter_sheet_new(summary, &summary->total, OPF_IN_WINDOW);
  return strstr(opf_sheet_get(sheet, 0, sheet->columns->len - 1).text, words) != NULL;
}

static void test_cache_of_the_recording_processor(void)
{
  const char *intel = "Intel(R) Core(TM) i5-8250U", *amd = "AMD Ryzen 5 3600";

  g_assert_true(explains_with(intel, intel, "this Intel processor's last cache"));
  g_assert_true(explains_with(amd, amd, "this AMD processor's second-level"));
  g_assert_true(explains_with("ARM Cortex-A72", "ARMv8 Processor", "small first-level"));
  g_assert_false(explains_with("ARM Cortex-A72", "ARM Cortex-A72", "main memory"));
  g_assert_true(explains_with(intel, amd, "On AMD it is"));
  g_assert_true(explains_with("", "", "On AMD it is"));
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/counters/states", test_states);
  g_test_add_func("/counters/ratios", test_ratios);
  g_test_add_func("/counters/ratios-without-kernel", test_ratios_without_kernel);
  g_test_add_func("/counters/threads-match-across-runs", test_threads_match_across_runs);
  g_test_add_func("/counters/random-runs", test_random_runs);
  g_test_add_func("/counters/empty-and-sparse", test_empty_and_sparse);
  g_test_add_func("/counters/cache-of-processor", test_cache_of_the_recording_processor);
  return g_test_run();
}
