/* The jitter lab's goal, on a quiet machine and on a busy one. Times are milliseconds. */
#include "base/units.h"
#include "query/lab-goal.h"
#include "support/made-runs.h"

#define SCHEDULE 2400

typedef struct {
  double jitter, late, without_cpu;
} Run;

static OpfProfile *make(const char *build, Run run)
{
  MadeRuns runs = made_runs_new(build, 0);

  made_run(&runs, SCHEDULE + run.late, 400, 0, (OpfRun){0});
  made_work(&runs, "main:1", 400);
  made_wait(&runs, "main:1", run.without_cpu, OPF_SAMPLE_PREEMPTED);
  for (guint i = 0; i < 2; i++)
    opf_builder_add(runs.builder, OPF_TABLE_TIMINGS,
                    &(OpfTiming){runs.thread, OPF_TIMING_PERIOD, .count = 300,
                                 .value = (guint64)((4 + i * run.jitter) * OPF_NS_PER_MS)});
  return made_runs_end(&runs);
}

static void test_only_the_program_decides(void)
{
  const OpfLabGoal goal = {OPF_MEASURE_JITTER, 3, 1, SCHEDULE * (double)OPF_NS_PER_MS};
  const Run faulty[] = {{0.8, 460, 2}, {4, 1400, 950}}, fixed[] = {{0.05, 2, 2}, {3, 20, 700}};
  /* A shorter pause makes up for the mean work, and leaves the jitter. */
  const Run shortened = {0.8, 5, 2};

  for (guint i = 0; i < 4; i++) {
    g_autoptr(OpfProfile) baseline = make("old", faulty[i / 2]);
    g_autoptr(OpfProfile) good = make("new", fixed[i % 2]);
    g_autoptr(OpfProfile) bad = make("new", faulty[i % 2]);
    g_autoptr(OpfProfile) hasty = make("new", shortened);
    OpfLabResult result = opf_lab_judge(&goal, baseline, good);

    g_assert_cmpint(result.outcome, ==, OPF_LAB_REACHED);
    g_assert_cmpstr(result.measure, ==, i == 0 ? OPF_MEASURE_JITTER : OPF_MEASURE_LATENESS);
    g_assert_cmpint(opf_lab_judge(&goal, baseline, bad).outcome, ==, OPF_LAB_SHORT_OF_GOAL);
    if (i == 0)
      g_assert_cmpint(opf_lab_judge(&goal, baseline, hasty).outcome, ==, OPF_LAB_SHORT_OF_GOAL);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/jitter-goal/only-the-program", test_only_the_program_decides);
  return g_test_run();
}
