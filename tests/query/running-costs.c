/* Holds running costs against a fresh table, on seeded profiles that grow. */
#include "support/query-reference.h"

#include "base/units.h"
#include "query/costs/running-costs.h"
#include "support/random-profile.h"

#define N_SEEDS 20
#define N_UPDATES 25

static guint32 pick(GRand *random, guint32 bound)
{
  return (guint32)g_rand_int_range(random, 0, (gint32)bound);
}

/* Also OPF_NONE. */
static guint32 pick_row(OpfBuilder *builder, GRand *random, OpfTable table)
{
  return pick(random, opf_builder_length(builder, table) + 1) - 1;
}

/* Old and new stacks, some samples twice, some that come late, and now and then a new name. */
static OpfProfile *grow(OpfBuilder *builder, GRand *random, guint64 *clock)
{
  guint32 n_frames = opf_builder_length(builder, OPF_TABLE_FRAMES);

  for (guint n = pick(random, 30); n > 0; n--) {
    OpfSample sample = { *clock += pick(random, 3) * 1000, 1 + pick(random, 5000), .count = 1};
    OpfEventId event = pick(random, opf_builder_length(builder, OPF_TABLE_EVENTS));

    sample.stack = pick_row(builder, random, OPF_TABLE_STACKS);
    sample.thread = pick_row(builder, random, OPF_TABLE_THREADS);
    while (pick(random, 2))
      sample.stack = opf_builder_stack(builder, sample.stack, pick(random, n_frames));
    if (pick(random, 10) == 0)
      sample.time -= pick(random, OPF_NS_PER_SECOND);
    do
      opf_builder_add_sample(builder, event, &sample);
    while (pick(random, 10) == 0);
  }
  if (pick(random, 10) == 0) {
    OpfFrameId renamed = pick(random, n_frames);
    opf_builder_set(builder, OPF_TABLE_FRAMES, renamed,
                    opf_builder_row(builder, OPF_TABLE_FRAMES, pick(random, n_frames)));
  }
  return opf_builder_snapshot(builder);
}

static GHashTable *describe(const OpfCosts *costs)
{
  GHashTable *sums = ref_sums_new();

  ref_add(sums, costs->filter->cost.weight, "weight of %s", costs->filter->event);
  ref_add(sums, costs->filter->cost.samples, "samples");
  ref_add(sums, costs->n_rows, "rows");
  for (guint32 i = 0; i < costs->n_rows; i++) {
    const OpfCostRow *row = &costs->rows[i];
    g_autofree char *name = opf_costs_name(costs, i);
    guint32 id = costs->key == OPF_BY_LINE ? 0 : row->id;

    g_assert_true(i == 0 || row[-1].self.weight >= row->self.weight);
    ref_add(sums, row->self.weight, "self of %s %u", name, id);
    ref_add(sums, row->total.weight, "total of %s %u", name, id);
    ref_add(sums, row->total.samples, "samples of %s %u", name, id);
  }
  return sums;
}

static void check_update(OpfRunningCosts *running, const OpfProfile *profile, const OpfQuery *query,
                         OpfCostKey key)
{
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
  g_autoptr(OpfCosts) fresh =
      key == OPF_BY_GROUP ? opf_costs_new_by_group(filter, OPF_SEPARATE_PROCESS, 0, NULL, NULL)
                          : opf_costs_new(filter, key, 0, NULL, NULL);
  g_autoptr(OpfCosts) updated = opf_running_costs_update(running, profile, query, key, NULL);
  g_autoptr(GHashTable) found = describe(updated), expected = describe(fresh);

  ref_assert_equal(found, expected);
}

static void test_updates(void)
{
  static const char *const events[] = {NULL, "page-faults", OPF_EVENT_OFF_CPU,
                                       OPF_EVENT_WALL_CLOCK};

  for (guint32 seed = 1; seed <= N_SEEDS; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfBuilder) builder = opf_builder_new();
    g_autoptr(OpfRunningCosts) running = opf_running_costs_new();
    g_autoptr(OpfQuery) query = opf_query_new();
    OpfCostKey key = seed % (OPF_BY_GROUP + 1);
    guint64 clock = OPF_NS_PER_SECOND;

    opf_test_fill_random(builder, random, 30);
    opf_builder_event(builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
    for (guint update = 0; update < N_UPDATES; update++) {
      g_autoptr(OpfProfile) profile = grow(builder, random, &clock);

      if (pick(random, 15) == 0)
        key = pick(random, OPF_BY_GROUP + 1);
      if (pick(random, 8) == 0)
        opf_query_set_event(query, events[pick(random, G_N_ELEMENTS(events))]);
      if (pick(random, 20) == 0)
        query->from = profile->end - profile->start;
      check_update(running, profile, query, key);
    }
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/running-costs/an-update-equals-a-fresh-table", test_updates);
  return g_test_run();
}
