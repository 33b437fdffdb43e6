/* Ranges of time in profiles of many blocks, against a plain sum of their samples. */
#include "model/builder.h"
#include "query/filter/filter.h"

#define N_THREADS 3
#define N_SNAPSHOTS 3
#define SAMPLES_PER_SNAPSHOT 45000
#define STEP 1000

typedef struct {
  GRand *random;
  OpfBuilder *builder;
  OpfEventId event;
  gboolean has_fractions;
  guint unusual_percent; /* of samples that are not one of weight STEP */
  guint64 clock;
} Maker;

static guint32 pick(GRand *random, guint64 bound)
{
  return (guint32)g_rand_int_range(random, 0, (gint32)bound);
}

/* Each snapshot brings new stacks, and samples that belong before those of the last one. */
static OpfProfile *grow(Maker *maker)
{
  OpfModuleId module = opf_builder_no_module(maker->builder);
  OpfFrameId frame = opf_builder_named_frame(maker->builder, module, 0, "f");
  guint32 n_stacks = opf_builder_length(maker->builder, OPF_TABLE_STACKS);

  for (guint i = 0; i < 100; i++)
    opf_builder_stack(maker->builder, n_stacks++ - 1, frame);
  for (guint i = 0; i < SAMPLES_PER_SNAPSHOT; i++) {
    OpfSample sample = {maker->clock += STEP, pick(maker->random, STEP)};

    sample.stack = pick(maker->random, n_stacks + 1) - 1;
    sample.thread = pick(maker->random, N_THREADS);
    sample.count = pick(maker->random, 3);
    sample.cpu = (guint16)pick(maker->random, 2);
    if (pick(maker->random, 100) >= maker->unusual_percent) {
      sample.weight = STEP;
      sample.count = 1;
    }
    if (pick(maker->random, 20000) == 0)
      sample.weight = pick(maker->random, sample.time);
    if (pick(maker->random, 5000) == 0)
      sample.time -= pick(maker->random, sample.time / 3);
    sample.weight *= maker->has_fractions ? 0.1 : 1;
    opf_builder_add_sample(maker->builder, maker->event, &sample);
  }
  return opf_builder_snapshot(maker->builder);
}

static OpfCost *sum_plainly(const OpfFilter *filter)
{
  const OpfSamples *samples = filter->profile->samples;
  OpfCost *sums = g_new0(OpfCost, filter->profile->n_stacks + 1);

  for (gsize i = 0; i < samples->length; i++) {
    OpfSample sample = opf_samples_get(samples, i);
    gboolean is_inside = sample.time >= filter->from && sample.time < filter->to;

    if (filter->has_waits) {
      sample.weight = sample.time < filter->from ? 0 : opf_filter_clip_wait(filter, samples, i);
      is_inside = sample.weight > 0;
    }
    if (is_inside && opf_query_allows(filter->query, OPF_SET_THREADS, sample.thread) &&
        opf_query_allows(filter->query, OPF_SET_CPUS, sample.cpu))
      opf_cost_add(&sums[(guint32)(sample.stack + 1)], (OpfCost){sample.weight, sample.count});
  }
  return sums;
}

static void check_query(const OpfProfile *profile, const OpfQuery *query)
{
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
  g_autofree OpfCost *expected = sum_plainly(filter);
  g_autofree OpfCost *found = g_new0(OpfCost, profile->n_stacks + 1);

  for (gsize i = 0; i < filter->n_cells; i++)
    found[(guint32)(filter->cells[i].stack + 1)] = filter->cells[i].cost;
  for (gsize i = 0; i <= profile->n_stacks; i++) {
    g_assert_cmpfloat(found[i].weight, ==, expected[i].weight);
    g_assert_cmpfloat(found[i].samples, ==, expected[i].samples);
  }
}

static void check_random_query(const OpfProfile *profile, GRand *random)
{
  g_autoptr(OpfQuery) query = opf_query_new();
  guint64 length = profile->end - profile->start;

  if (pick(random, 4) > 0)
    query->from = pick(random, length);
  if (pick(random, 4) > 0)
    query->to = query->from + 1 + pick(random, length - query->from);
  if (pick(random, 6) == 0)
    opf_query_set_ids(query, OPF_SET_THREADS, (guint32[]){0, 2}, 2);
  if (pick(random, 6) == 0)
    opf_query_set_ids(query, OPF_SET_CPUS, (guint32[]){1}, 1);
  check_query(profile, query);
}

static gboolean has_subtotals(const OpfSamples *samples)
{
  for (gsize i = 0; i < samples->length; i += OPF_BLOCK_LENGTH)
    if (opf_block_note(opf_samples_block(samples, i)))
      return TRUE;
  return FALSE;
}

static void check_seed(guint32 seed, const char *event, gboolean has_fractions)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(GPtrArray) snapshots =
      g_ptr_array_new_with_free_func((GDestroyNotify)opf_profile_unref);
  Maker maker = {random, builder, opf_builder_event(builder, event, "nanoseconds"), has_fractions,
                 (guint[]){10, 0, 100}[seed % 3]};

  opf_builder_add(builder, OPF_TABLE_PROCESSES, &(OpfProcess){.run = OPF_NONE, .parent = OPF_NONE});
  for (guint32 tid = 1; tid <= N_THREADS; tid++)
    opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){"worker", 0, tid});
  /* The snapshots leave subtotals for one another, in either direction. */
  for (guint round = 0; round < N_SNAPSHOTS; round++) {
    g_ptr_array_add(snapshots, grow(&maker));
    for (guint i = 0; i < (seed + round) % 2 * 10; i++)
      check_random_query(snapshots->pdata[pick(random, snapshots->len)], random);
  }
  const OpfProfile *last = snapshots->pdata[N_SNAPSHOTS - 1];
  check_query(last, NULL);
  g_assert_cmpint(has_subtotals(last->samples), ==,
                  !has_fractions && g_str_equal(event, "cpu-clock"));
  for (guint i = 0; i < 20; i++)
    check_random_query(snapshots->pdata[pick(random, snapshots->len)], random);
}

static void test_running(void)
{
  for (guint32 seed = 0; seed < 6; seed++)
    check_seed(seed, "cpu-clock", seed == 0);
}

static void test_waits(void)
{
  for (guint32 seed = 0; seed < 3; seed++)
    check_seed(seed, OPF_EVENT_OFF_CPU, seed == 0);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/ranges/running", test_running);
  g_test_add_func("/ranges/waits", test_waits);
  return g_test_run();
}
