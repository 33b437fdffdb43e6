/* Two callers take turns above one frame, and the truth is known at each moment. */
#include "perf/joiner.h"

#include "base/units.h"

#define TID 7
#define N_SAMPLES 50000

typedef struct {
  guint turn_ms;      /* on average */
  double late_share;  /* of the readings */
  double least_whole; /* of the samples whose reading is late */
} Case;

static void test_turns(gconstpointer data)
{
  const Case *given = data;
  g_autoptr(GRand) random = g_rand_new_with_seed(given->turn_ms);
  g_autofree OpfStackId *truth = g_new(OpfStackId, N_SAMPLES + 10);
  OpfJoiner *joiner = opf_joiner_new();
  guint n_late = 0, n_inferred = 0, n_wrong = 0;

  truth[0] = 0;
  for (guint ms = 1; ms < N_SAMPLES + 10; ms++)
    truth[ms] = truth[ms - 1] ^ (g_rand_double(random) < 1.0 / (given->turn_ms + 1));
  for (guint ms = 1; ms <= N_SAMPLES; ms++) {
    guint delay = g_rand_double(random) < given->late_share ? g_rand_int_range(random, 1, 5) : 0;
    guint64 time = (guint64)ms * OPF_NS_PER_MS;
    OpfJoint joint = {0x1000, 0x2000, truth[ms + delay]};

    opf_joiner_add(joiner, TID, &(OpfSight){time, time + delay * OPF_NS_PER_MS}, &joint, 1);
    if (delay == 0) {
      opf_joiner_note(joiner, TID, &joint);
      continue;
    }
    OpfStackId callers = opf_joiner_callers(joiner, TID, time, &joint);
    n_late++;
    n_inferred += callers != OPF_NONE;
    n_wrong += callers != OPF_NONE && callers != truth[ms];
  }
  g_assert_cmpfloat(n_wrong, <, 0.001 * N_SAMPLES);
  g_assert_cmpfloat(n_inferred, >=, given->least_whole * n_late);
  opf_joiner_free(joiner);
}

int main(int argc, char **argv)
{
  static const Case cases[] = {{1, 0.2, 0},      {10, 0.2, 0},     {30, 0.2, 0}, {100, 0.2, 0.6},
                               {1, 0.9, 0},      {10, 0.9, 0},     {30, 0.9, 0}, {100, 0.9, 0},
                               {1000, 0.9, 0.3}, {10000, 0.9, 0.9}};

  g_test_init(&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path =
        g_strdup_printf("/joiner/turns-of-%u-ms/%g-late", cases[i].turn_ms, cases[i].late_share);
    g_test_add_data_func(path, &cases[i], test_turns);
  }
  return g_test_run();
}
