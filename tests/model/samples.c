/* Packed samples read back as they were added, in the order of their times. */
#include <math.h>

#include "model/builder.h"

static guint64 random_bits(GRand *random, int n_bits)
{
  guint64 bits = (guint64)g_rand_int(random) << 32 | g_rand_int(random);
  return n_bits == 0 ? 0 : bits >> (64 - n_bits);
}

/* The columns vary by `spread` bits, as far as their types allow. */
static OpfSample random_sample(GRand *random, int spread, gboolean has_odd_weights)
{
  static const double odd_weights[] = {0.5, -0.0, 1e100, 0x1p53 + 2, 5e-324};
  OpfSample sample = {
      .weight = (double)random_bits(random, MIN(spread, 53)),
      .stack = (OpfStackId)(random_bits(random, spread) - 1),
      .thread = (OpfThreadId)(random_bits(random, spread) + 250),
      .count = (guint32)random_bits(random, spread),
      .cpu = (guint16)(random_bits(random, MIN(spread, 13)) - 1),
      .flags = (guint8)random_bits(random, spread),
  };
  if (has_odd_weights && g_rand_int_range(random, 0, 100) == 0)
    sample.weight = odd_weights[g_rand_int_range(random, 0, G_N_ELEMENTS(odd_weights))];
  return sample;
}

static int compare_times(gconstpointer a, gconstpointer b)
{
  const OpfSample *first = a, *second = b;
  return (first->time > second->time) - (first->time < second->time);
}

static void assert_holds(const OpfSamples *samples, const GArray *added, guint length)
{
  g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(OpfSample));

  g_array_append_vals(expected, added->data, length);
  g_array_sort(expected, compare_times);
  g_assert_cmpuint(samples->length, ==, length);
  for (guint i = 0; i < length; i++) {
    OpfSample got = opf_samples_get(samples, i), wanted = g_array_index(expected, OpfSample, i);
    g_assert_true(got.time == wanted.time && got.weight == wanted.weight &&
                  !signbit(got.weight) == !signbit(wanted.weight) && got.stack == wanted.stack &&
                  got.thread == wanted.thread && got.count == wanted.count &&
                  got.cpu == wanted.cpu && got.flags == wanted.flags);
  }
}

static void check_seed(guint32 seed)
{
  static const guint64 lengths[] = {0, 1, 700, OPF_BLOCK_LENGTH, OPF_BLOCK_LENGTH - 1, 9000};
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(OpfSample));
  OpfEventId event = opf_builder_event(builder, "cycles", "count");
  OpfProfile *snapshots[5];
  guint n_added[G_N_ELEMENTS(snapshots)];
  guint64 clock = 0;

  for (guint round = 0; round < G_N_ELEMENTS(snapshots); round++) {
    int spread = g_rand_int_range(random, 0, 65), lateness = g_rand_int_range(random, 0, 3);
    gboolean has_odd_weights = g_rand_boolean(random);

    for (guint64 n = lengths[g_rand_int_range(random, 0, G_N_ELEMENTS(lengths))]; n > 0; n--) {
      OpfSample sample = random_sample(random, spread, has_odd_weights);
      clock += random_bits(random, seed % 48);
      sample.time = clock;
      if (lateness > 0 && g_rand_int_range(random, 0, 10) == 0)
        sample.time -= random_bits(random, 64) % ((lateness == 1 ? clock / 50 : clock) + 1);
      opf_builder_add_sample(builder, event, &sample);
      g_array_append_val(added, sample);
    }
    snapshots[round] = opf_builder_snapshot(builder);
    n_added[round] = added->len;
  }
  g_clear_pointer(&builder, opf_builder_free);
  for (guint round = 0; round < G_N_ELEMENTS(snapshots); round++) {
    assert_holds(&snapshots[round]->samples[event], added, n_added[round]);
    opf_profile_unref(snapshots[round]);
  }
}

static void test_snapshots(void)
{
  for (guint32 seed = 0; seed < 96; seed++)
    check_seed(seed);
}

static void test_late_sample_leaves_earlier_blocks(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfEventId event = opf_builder_event(builder, "cycles", "count");

  for (guint64 time = 0; time < 3 * OPF_BLOCK_LENGTH; time++)
    opf_builder_add_sample(builder, event, &(OpfSample){time});
  g_autoptr(OpfProfile) before = opf_builder_snapshot(builder);
  opf_builder_add_sample(builder, event, &(OpfSample){2 * OPF_BLOCK_LENGTH});
  g_autoptr(OpfProfile) after = opf_builder_snapshot(builder);

  g_assert_true(after->samples->blocks[1] == before->samples->blocks[1]);
  g_assert_true(after->samples->blocks[2] != before->samples->blocks[2]);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/samples/snapshots", test_snapshots);
  g_test_add_func("/samples/late-sample", test_late_sample_leaves_earlier_blocks);
  return g_test_run();
}
