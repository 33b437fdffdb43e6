/* How often comparisons invent a change, and how often they find one, in seeded simulations. */
#include <math.h>

#include "../support/made-runs.h"
#include "query/compare/compare.h"
#include "query/compare/significance.h"

#define N_PAIRS 200

/* A program and the machine that it runs on. Spreads are standard deviations, as shares. */
typedef struct {
  const char *name;
  guint n_functions;
  double first_share; /* of the first function; the others' shares fall off by `skew` */
  double skew;
  double milliseconds;
  guint runs_before, runs_after;
  double drift;           /* of the machine's speed, between the two series of runs */
  double run_spread;      /* of its speed, between runs */
  double function_spread; /* of each function's cost, between runs */
  gboolean keeps_phase;   /* functions run for many sampling periods at a time */
} Scene;

static double normal(GRand *random)
{
  return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static guint32 poisson(GRand *random, double mean)
{
  guint32 count = 0;

  if (mean > 50)
    return (guint32)lrint(fmax(mean + sqrt(mean) * normal(random), 0));
  for (double left = mean; (left += log(1 - g_rand_double(random))) > 0;)
    count++;
  return count;
}

static double share_of(const Scene *scene, guint function, double sum)
{
  return function == 0 ? scene->first_share
                       : (1 - scene->first_share) * pow(function, -scene->skew) / sum;
}

static void add_run(MadeRuns *runs, const Scene *scene, GRand *random, double speed, double factor)
{
  g_autofree double *costs = g_new(double, scene->n_functions);
  double sum = 0, elapsed = 0;

  for (guint i = 1; i < scene->n_functions; i++)
    sum += pow(i, -scene->skew);
  for (guint i = 0; i < scene->n_functions; i++) {
    costs[i] = scene->milliseconds * speed * share_of(scene, i, sum) * (i == 0 ? factor : 1) *
               exp(scene->function_spread * normal(random));
    elapsed += costs[i];
  }
  made_run(runs, elapsed, elapsed, 0, (OpfRun){0});
  for (guint i = 0; i < scene->n_functions; i++) {
    guint32 count = scene->keeps_phase
                        ? (guint32)lrint(costs[i] + sqrt(costs[i] / 50) * normal(random))
                        : poisson(random, costs[i]);
    g_autofree char *stack = count ? g_strdup_printf("main:1;part%u:2;f%u:3", i % 7, i) : NULL;
    made_work(runs, stack, count);
  }
}

static OpfProfile *simulate(const Scene *scene, GRand *random, guint n_runs, double factor)
{
  MadeRuns runs = made_runs_new("app", 0);
  double speed = exp(scene->drift * normal(random));

  for (guint i = 0; i < n_runs; i++)
    add_run(&runs, scene, random, speed * exp(scene->run_spread * normal(random)), factor);
  return made_runs_end(&runs);
}

/* The first function costs `factor` times as much afterwards. */
static OpfComparison *compare_pair(const Scene *scene, GRand *random, double factor)
{
  g_autoptr(OpfProfile) before = simulate(scene, random, scene->runs_before, 1);
  g_autoptr(OpfProfile) after = simulate(scene, random, scene->runs_after, factor);
  g_autoptr(OpfQuery) query = opf_query_new();

  return opf_comparison_new(before, after, query, NULL, NULL);
}

/* In its headline, its sentence or any row of its table. */
static gboolean names_a_change(const OpfComparison *comparison)
{
  gboolean names_one = comparison->main_change.id != OPF_NONE ||
                       opf_comparison_lead(comparison)->verdict == OPF_VERDICT_REAL;

  for (guint i = 0; i < comparison->functions->len; i++) {
    const OpfFunctionChange *row = &g_array_index(comparison->functions, OpfFunctionChange, i);
    names_one |= row->self.is_real || row->total.is_real;
  }
  return names_one;
}

static void test_no_change_is_invented(gconstpointer scene)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  guint n_invented = 0;

  for (guint pair = 0; pair < N_PAIRS; pair++) {
    g_autoptr(OpfComparison) comparison = compare_pair(scene, random, 1);
    n_invented += names_a_change(comparison);
  }
  g_test_message("%u of %u pairs name a change", n_invented, N_PAIRS);
  g_assert_cmpuint(n_invented, <=, N_PAIRS / 20);
}

static void test_a_tenth_is_found(gconstpointer scene)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  guint n_found = 0;

  for (guint pair = 0; pair < N_PAIRS; pair++) {
    g_autoptr(OpfComparison) comparison = compare_pair(scene, random, 1.1);
    guint32 id = comparison->main_change.id;
    if (id == OPF_NONE || opf_change_amount(comparison->main_change.change) < 0)
      continue;
    const OpfProfile *profile = opf_comparison_function(comparison, &id);
    n_found += g_str_equal(profile->functions[id].name, "f0");
  }
  g_test_message("%u of %u pairs name the function", n_found, N_PAIRS);
  g_assert_cmpuint(n_found, >=, N_PAIRS * 9 / 10);
}

/* The two-sided critical values that every table of Student's t has. */
static void test_student(void)
{
  g_assert_cmpfloat_with_epsilon(opf_student_tails(12.706, 1), 0.05, 1e-5);
  g_assert_cmpfloat_with_epsilon(opf_student_tails(4.303, 2), 0.05, 2e-5);
  g_assert_cmpfloat_with_epsilon(opf_student_tails(-4.032, 5), 0.01, 1e-5);
  g_assert_cmpfloat_with_epsilon(opf_student_tails(5.041, 8), 0.001, 1e-6);
  g_assert_cmpfloat_with_epsilon(opf_student_tails(3.250, 9), 0.01, 1e-5);
  g_assert_cmpfloat_with_epsilon(opf_student_tails(1.980, 120), 0.05, 1e-4);
}

int main(int argc, char **argv)
{
  static const Scene unchanged[] = {
      {"two-functions", 2, 0.5, 0, 20000, 1, 1, 0.02, 0.08, 0.03},
      {"sixty-alike", 60, 1.0 / 60, 0, 1600, 1, 1, 0.02, 0.08, 0.03},
      {"a-thousand", 1000, 0.1, 1, 1500, 1, 1, 0.02, 0.08, 0.03},
      {"short", 10, 0.3, 1, 30, 1, 1, 0.02, 0.08, 0.03},
      {"two-runs", 20, 0.5, 1, 5000, 2, 2, 0.02, 0.08, 0.03},
      {"three-runs", 20, 0.5, 1, 5000, 3, 3, 0.02, 0.05, 0.02},
      {"five-against-one", 20, 0.5, 1, 5000, 1, 5, 0.02, 0.05, 0.02},
      {"five-runs", 5, 0.5, 0, 1000, 5, 5, 0.02, 0.03, 0.01, TRUE},
      {"five-runs-of-many", 200, 0.1, 1, 600, 5, 5, 0.02, 0.15, 0.05},
  };
  static const Scene changed[] = {
      {"five-functions", 5, 0.5, 0, 1000, 5, 5, 0.02, 0.03, 0.01, TRUE},
      {"two-functions", 2, 0.5, 0, 1000, 5, 5, 0.015, 0.02, 0.01, TRUE},
      {"busy-machine", 5, 0.5, 0, 1000, 5, 5, 0.02, 0.05, 0.01, TRUE},
      {"brief-calls", 60, 0.5, 1, 8000, 5, 5, 0.02, 0.03, 0.01},
  };

  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/compare/student", test_student);
  for (gsize i = 0; i < G_N_ELEMENTS(unchanged); i++) {
    g_autofree char *path = g_strconcat("/compare/unchanged/", unchanged[i].name, NULL);
    g_test_add_data_func(path, &unchanged[i], test_no_change_is_invented);
  }
  for (gsize i = 0; i < G_N_ELEMENTS(changed); i++) {
    g_autofree char *path = g_strconcat("/compare/changed/", changed[i].name, NULL);
    g_test_add_data_func(path, &changed[i], test_a_tenth_is_found);
  }
  return g_test_run();
}
