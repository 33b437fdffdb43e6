/* Holds shortened stacks against whole ones, on seeded profiles that recurse at random. */
#include "support/query-reference.h"

#include "base/units.h"
#include "model/shortener.h"
#include "query/account/findings.h"
#include "query/account/hot-code.h"
#include "query/annotate/site-costs.h"
#include "query/costs/callers.h"
#include "query/costs/costs.h"
#include "query/tree/builder.h"
#include "support/random-profile.h"

#define N_SEEDS 12
#define N_QUERIES 4
#define MAX_CYCLE 5

typedef struct {
  GRand *random;
  OpfBuilder *builder;
  OpfEventId off_cpu;
  OpfFrameId cycle[MAX_CYCLE]; /* call each other */
  guint n_cycle;
  guint64 clock;
} Maker;

static guint32 pick(GRand *random, guint32 bound)
{
  return (guint32)g_rand_int_range(random, 0, (gint32)bound);
}

static void add_sample(Maker *maker, OpfStackId stack)
{
  gboolean waits = pick(maker->random, 4) == 0;
  OpfSample sample = {maker->clock += 50000, 1 + pick(maker->random, 50000), .stack = stack};

  sample.thread = pick(maker->random, opf_builder_length(maker->builder, OPF_TABLE_THREADS));
  sample.count = 1;
  sample.flags = waits && pick(maker->random, 2) ? OPF_SAMPLE_PREEMPTED : 0;
  if (pick(maker->random, 200) == 0)
    sample.time -= pick(maker->random, (guint32)sample.time / 8);
  opf_builder_add_sample(maker->builder, waits ? maker->off_cpu : 0, &sample);
}

/* The program's module has both own lines and those of a library's header. */
static OpfFrameId pick_frame(Maker *maker, gboolean in_program)
{
  for (;;) {
    OpfFrameId id = pick(maker->random, opf_builder_length(maker->builder, OPF_TABLE_FRAMES));
    const OpfFrame *frame = opf_builder_row(maker->builder, OPF_TABLE_FRAMES, id);
    if (!in_program || frame->module == 0)
      return id;
  }
}

/* One very deep stack makes shortening worth while, however little the others gain. */
static Maker maker_new(guint32 seed, guint depth)
{
  Maker maker = {g_rand_new_with_seed(seed), opf_builder_new()};
  OpfStackId stack = OPF_NONE;

  opf_test_fill_random(maker.builder, maker.random, 20);
  opf_builder_truncated_root(maker.builder);
  maker.off_cpu = opf_builder_event(maker.builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
  maker.n_cycle = 2 + pick(maker.random, MAX_CYCLE - 1);
  for (guint i = 0; i < maker.n_cycle; i++)
    maker.cycle[i] = pick_frame(&maker, seed % 2);
  while (depth-- > 0)
    stack = opf_builder_stack(maker.builder, stack, 0);
  add_sample(&maker, stack);
  return maker;
}

static void maker_clear(Maker *maker)
{
  g_rand_free(maker->random);
  opf_builder_free(maker->builder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Maker, maker_clear)

static OpfProfile *grow(Maker *maker, guint n_samples, guint max_depth)
{
  guint32 n_frames = opf_builder_length(maker->builder, OPF_TABLE_FRAMES);

  while (n_samples-- > 0) {
    OpfStackId stack = OPF_NONE;
    for (guint depth = pick(maker->random, max_depth); depth > 0; depth--)
      stack = opf_builder_stack(maker->builder, stack,
                                pick(maker->random, 20) == 0
                                    ? pick(maker->random, n_frames)
                                    : maker->cycle[pick(maker->random, maker->n_cycle)]);
    add_sample(maker, stack);
  }
  return opf_builder_snapshot(maker->builder);
}

static OpfProfile *shorten_anew(const OpfProfile *profile)
{
  g_autoptr(OpfShortener) shortener = opf_shortener_new(0);
  OpfProfile *shortened = opf_shortener_apply(shortener, profile);

  g_assert_true(shortened != profile && opf_profile_whole(shortened) == profile);
  return shortened;
}

static void add_costs(GHashTable *sums, const OpfFilter *filter)
{
  for (OpfCostKey key = OPF_BY_FUNCTION; key <= OPF_BY_LINE; key++) {
    g_autoptr(OpfCosts) costs = opf_costs_new(filter, key, 0, NULL, NULL);
    for (guint32 row = 0; row < costs->n_rows; row++) {
      g_autofree char *name = opf_costs_name(costs, row);
      ref_add(sums, costs->rows[row].self.weight, "self %d %s", key, name);
      ref_add(sums, costs->rows[row].total.weight, "total %d %s", key, name);
    }
  }
}

static void add_callers(GHashTable *sums, const OpfFilter *filter)
{
  g_autoptr(GPtrArray) all = opf_callers_new_for_all(filter, NULL, NULL);

  for (OpfFunctionId function = 0; function < all->len; function++) {
    const OpfCallers *callers = all->pdata[function];
    for (guint i = 0; callers && i < callers->callers->len; i++) {
      const OpfCall *call = &g_array_index(callers->callers, OpfCall, i);
      ref_add(sums, call->weight, "%u calls %u", call->function, function);
    }
    for (guint i = 0; callers && i < callers->own_lines->len; i++) {
      const OpfCall *call = &g_array_index(callers->own_lines, OpfCall, i);
      const OpfLocation *site = &filter->profile->locations[call->site];
      ref_add(sums, call->weight, "%u:%u leads to %u", site->file, site->line, function);
    }
  }
}

static void add_sites(GHashTable *sums, const OpfFilter *filter)
{
  g_autoptr(GPtrArray) events = opf_site_costs_for_events(filter, 1, NULL, NULL);
  const OpfSiteCosts *costs = events->pdata[0];

  for (guint i = 0; i < costs->lines->len; i++) {
    const OpfLineCost *line = &g_array_index(costs->lines, OpfLineCost, i);
    ref_add(sums, line->cost.heat, "heat of %u:%u", line->file, line->line);
  }
  for (guint i = 0; i < costs->addresses->len; i++) {
    const OpfAddressCost *address = &g_array_index(costs->addresses, OpfAddressCost, i);
    ref_add(sums, address->cost.total, "total of frame %u", address->frame);
  }
}

/* Shares of the wall clock have fractions, which another order of adding would round otherwise. */
static void add_findings(GHashTable *sums, const OpfFilter *filter)
{
  g_autoptr(OpfFindings) findings = opf_findings_new(filter, NULL, NULL);

  for (guint i = 0; i < findings->length; i++) {
    const OpfFinding *finding = &findings->list[i];
    ref_add(sums, (double)(gint64)(finding->weight + 0.123), "finding %d in %u, line %u",
            finding->kind, finding->function, finding->line);
  }
  g_autoptr(GArray) weights =
      opf_code_weights_of_filter(filter, findings->account->parts, NULL, NULL);
  g_autoptr(GArray) hot = opf_hot_functions(filter->profile, weights, G_MAXUINT);
  for (guint i = 0; i < hot->len; i++) {
    const OpfHotCode *code = &g_array_index(hot, OpfHotCode, i);
    ref_add(sums, code->weight, "charged to %u", code->function);
  }
}

static GHashTable *answer(const OpfFilter *filter)
{
  GHashTable *sums = ref_sums_new();

  add_costs(sums, filter);
  add_callers(sums, filter);
  add_sites(sums, filter);
  add_findings(sums, filter);
  return sums;
}

static OpfQuery *random_query(const OpfProfile *profile, GRand *random, gboolean keeps_stacks)
{
  OpfQuery *query = ref_random_query(profile, random);

  if (keeps_stacks) {
    g_array_set_size(query->transforms, 0);
    query->separation = OPF_SEPARATE_NONE;
    query->inverted = FALSE;
  }
  return query;
}

static void test_tables(void)
{
  for (guint32 seed = 1; seed <= N_SEEDS; seed++) {
    g_auto(Maker) maker = maker_new(seed, 30000);
    g_autoptr(OpfProfile) whole = grow(&maker, 200, 30);
    g_autoptr(OpfProfile) shortened = shorten_anew(whole);

    for (guint i = 0; i < N_QUERIES; i++) {
      g_autoptr(OpfQuery) query = i == 0 ? NULL : random_query(whole, maker.random, i > 1);
      g_autoptr(OpfFilter) of_whole = opf_filter_new(whole, query, NULL, NULL);
      g_autoptr(OpfFilter) of_short = opf_filter_new(shortened, query, NULL, NULL);
      g_autoptr(GHashTable) expected = answer(of_whole), found = answer(of_short);
      ref_assert_equal(found, expected);
    }
  }
}

/* Returns how many nodes were pruned. */
static guint compare_trees(const OpfTree *drawn, const OpfTree *whole, guint32 zoom, double share)
{
  guint32 twin = OPF_ROOT;
  guint n_pruned = 0;

  for (guint32 i = 0; i < drawn->n_nodes; i++) {
    const OpfNode *node = &drawn->nodes[i], *expected = &whole->nodes[twin];

    g_assert_cmpuint(twin, <, whole->n_nodes);
    g_assert_cmpuint(node->kind, ==, expected->kind);
    g_assert_cmpuint(node->id, ==, expected->id);
    g_assert_cmpuint(node->depth, ==, expected->depth);
    g_assert_cmpuint(node->flags & OPF_NODE_INLINED, ==, expected->flags);
    g_assert_cmpfloat(node->total, ==, expected->total);
    g_assert_cmpfloat(node->samples, ==, expected->samples);
    if (node->flags & OPF_NODE_PRUNED) {
      gboolean is_under_zoom = twin >= zoom && twin < whole->nodes[zoom].end;
      g_assert_false(twin <= zoom && zoom < expected->end);
      g_assert_cmpfloat(node->total, <, share * whole->nodes[is_under_zoom ? zoom : 0].total);
      n_pruned++;
      twin = expected->end;
    } else {
      g_assert_cmpfloat(node->self, ==, expected->self);
      twin++;
    }
  }
  g_assert_cmpuint(twin, ==, whole->n_nodes);
  return n_pruned;
}

static void test_trees(void)
{
  guint n_pruned = 0;

  for (guint32 seed = 1; seed <= N_SEEDS; seed++) {
    g_auto(Maker) maker = maker_new(seed, 30000);
    g_autoptr(OpfProfile) profile = grow(&maker, 200, 30);
    g_autoptr(OpfProfile) shortened = shorten_anew(profile);

    for (guint i = 0; i < N_QUERIES; i++) {
      g_autoptr(OpfQuery) query = random_query(profile, maker.random, TRUE);
      g_autoptr(OpfFilter) filter = opf_filter_new(shortened, query, NULL, NULL);
      g_autoptr(OpfTree) whole = opf_tree_new(filter, NULL, NULL);
      guint32 zoom = pick(maker.random, MIN(whole->n_nodes, 2000));
      g_auto(GStrv) path = opf_tree_path(whole, zoom);
      double share = i == 0 ? 0 : 0.03;
      g_autoptr(OpfTree) drawn =
          opf_tree_new_for_drawing(filter, (const char *const *)path, share, NULL, NULL);

      g_assert_true(whole->filter->profile == profile);
      n_pruned += compare_trees(drawn, whole, zoom, share);
    }
  }
  g_assert_cmpuint(n_pruned, >, 0);
}

/* Only a profile with very many stacks takes this way by itself. */
static void test_trees_of_merged_stacks(void)
{
  guint n_pruned = 0;

  for (guint32 seed = 1; seed <= 10 * N_SEEDS; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfProfile) profile = ref_random_profile(seed);
    g_autoptr(OpfQuery) query = ref_random_query(profile, random);
    query->inverted = FALSE;
    query->separation = OPF_SEPARATE_NONE;

    g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
    g_autoptr(OpfTree) whole = opf_tree_new(filter, NULL, NULL);
    guint32 zoom = pick(random, whole->n_nodes);
    g_auto(GStrv) path = opf_tree_path(whole, zoom);
    double share = seed % 4 == 0 ? 0 : 0.05;
    g_autoptr(OpfTree) drawn =
        opf_tree_adopt(opf_groups_new(filter, OPF_SEPARATE_NONE, NULL, NULL),
                       opf_wide_rows(filter, (const char *const *)path, share, NULL, NULL), NULL);

    n_pruned += compare_trees(drawn, whole, zoom, share);
  }
  g_assert_cmpuint(n_pruned, >, 0);
}

static void test_snapshots(void)
{
  for (guint32 seed = 1; seed <= 3; seed++) {
    g_auto(Maker) maker = maker_new(seed, 300000);
    g_autoptr(OpfShortener) shortener = opf_shortener_new(0);

    for (guint round = 0; round < 4; round++) {
      /* A frame that is named anew may have become own code, or ceased to be. */
      if (round == 3)
        opf_builder_set(maker.builder, OPF_TABLE_FRAMES, maker.cycle[0],
                        opf_builder_row(maker.builder, OPF_TABLE_FRAMES, seed));
      g_autoptr(OpfProfile) profile = grow(&maker, 3000, 9);
      g_autoptr(OpfProfile) followed = opf_shortener_apply(shortener, profile);
      g_autoptr(OpfProfile) fresh = shorten_anew(profile);
      g_autofree char *found = opf_test_describe_samples(followed);
      g_autofree char *expected = opf_test_describe_samples(fresh);
      g_assert_true(g_str_equal(found, expected));
    }
  }
}

static void test_no_gain(void)
{
  g_auto(Maker) maker = maker_new(1, 0);
  g_autoptr(OpfShortener) shortener = opf_shortener_new(0);

  for (guint round = 0; round < 4; round++) {
    g_autoptr(OpfProfile) profile = grow(&maker, 50, 30);
    g_autoptr(OpfProfile) result = opf_shortener_apply(shortener, profile);
    g_assert_true(result == profile);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/shortening/tables-and-findings-stay-the-same", test_tables);
  g_test_add_func("/shortening/a-drawn-tree-is-the-wide-part-of-the-whole", test_trees);
  g_test_add_func("/shortening/so-is-one-from-merged-stacks", test_trees_of_merged_stacks);
  g_test_add_func("/shortening/following-snapshots-equals-starting-anew", test_snapshots);
  g_test_add_func("/shortening/stacks-with-few-repeats-stay-whole", test_no_gain);
  return g_test_run();
}
