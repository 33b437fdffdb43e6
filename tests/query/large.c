/* Profiles that are very deep or very wide. */
#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"
#include "model/builder.h"
#include "model/shortener.h"
#include "query/costs/callers.h"
#include "query/costs/costs.h"
#include "query/tree/flame.h"

#define DEPTH 30000
#define FORKS 8
#define N_WIDE 150000

static OpfFrameId numbered_frame(OpfBuilder *builder, guint number)
{
  g_autofree char *name = g_strdup_printf("f%u", number);
  return opf_builder_named_frame(builder, opf_builder_no_module(builder), OPF_NO_ADDRESS, name);
}

static void add_sample(OpfBuilder *builder, OpfStackId stack, OpfThreadId thread, double weight)
{
  opf_builder_add_sample(builder, opf_builder_event(builder, "work", OPF_UNIT_EVENTS),
                         &(OpfSample){0, weight, stack, thread, 1, OPF_NO_CPU});
}

/* One stack of so many functions in turn, with a sample at every `stride` frames. Each of the
 * threads has them all, and the last thread's weigh a million times more. */
static OpfProfile *deep_profile(guint n_functions, guint stride, guint n_threads)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfProcess process = {"deep", "", OPF_NONE, OPF_NONE, 1};
  OpfStackId stack = OPF_NONE;

  opf_builder_add(builder, OPF_TABLE_PROCESSES, &process);
  for (guint32 tid = 1; tid <= n_threads; tid++)
    opf_builder_add(builder, OPF_TABLE_THREADS, &(OpfThread){"worker", 0, tid});
  for (guint i = 0; i < DEPTH; i++) {
    stack = opf_builder_stack(builder, stack, numbered_frame(builder, i % n_functions));
    for (OpfThreadId thread = 0; (i + 1) % stride == 0 && thread < n_threads; thread++)
      add_sample(builder, stack, thread, thread > 0 && thread + 1 == n_threads ? 1e6 : 1);
  }
  return opf_builder_snapshot(builder);
}

static OpfFilter *filter_of(OpfProfile *taken, OpfSeparation separation, gboolean inverted)
{
  g_autoptr(OpfProfile) profile = taken;
  g_autoptr(OpfQuery) query = opf_query_new();

  query->separation = separation;
  query->inverted = inverted;
  return opf_filter_new(profile, query, NULL, NULL);
}

/* Weight may be missing under a node only if the node says so. Returns how many do. */
static guint count_pruned(const OpfTree *tree)
{
  const OpfNode *nodes = tree->nodes;
  guint n_pruned = 0;

  for (guint32 node = 0; node < tree->n_nodes; node++) {
    double shown = nodes[node].self;
    for (guint32 child = node + 1; child < nodes[node].end; child = nodes[child].end)
      shown += nodes[child].total;
    g_assert_cmpint(shown < nodes[node].total, ==, (nodes[node].flags & OPF_NODE_PRUNED) != 0);
    n_pruned += shown < nodes[node].total;
  }
  return n_pruned;
}

static void test_deep_stack(void)
{
  for (int inverted = FALSE; inverted <= TRUE; inverted++) {
    g_autoptr(OpfFilter) filter = filter_of(deep_profile(2, DEPTH, 1), OPF_SEPARATE_NONE, inverted);
    g_autoptr(OpfTree) tree = opf_tree_new(filter, NULL, NULL);
    g_autoptr(GArray) boxes = opf_flame_layout(tree, OPF_ROOT, 100, 1);
    g_autoptr(OpfCallers) callers = opf_callers_new(filter, 0, NULL, NULL);

    g_assert_cmpuint(tree->max_depth, ==, DEPTH);
    g_assert_cmpuint(count_pruned(tree), ==, 0);
    g_assert_cmpuint(boxes->len, ==, DEPTH + 1);
    g_assert_cmpfloat(callers->total, ==, 1);
    g_assert_cmpfloat(g_array_index(callers->callers, OpfCall, 0).weight, ==, 1);
  }
}

/* In full this tree would have 450 million nodes. */
/* So many nodes are written by several threads. Stack `s` is called by `s / FORKS - 1`. */
static void test_wide_tree(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();

  for (guint i = 0; i < FORKS; i++)
    numbered_frame(builder, i);
  for (OpfStackId stack = 0; stack < N_WIDE; stack++) {
    opf_builder_stack(builder, stack / FORKS - 1, stack % FORKS);
    if (stack % 5 > 0)
      add_sample(builder, stack, OPF_NONE, stack);
  }
  g_autoptr(OpfFilter) filter = filter_of(opf_builder_snapshot(builder), OPF_SEPARATE_NONE, FALSE);
  g_autoptr(OpfTree) tree = opf_tree_new(filter, NULL, NULL);
  g_autofree OpfStackId *stacks = g_new(OpfStackId, tree->n_nodes);

  stacks[OPF_ROOT] = OPF_NONE;
  for (guint32 i = 1; i < tree->n_nodes; i++) {
    stacks[i] = (stacks[tree->nodes[i].parent] + 1) * FORKS + tree->nodes[i].id;
    g_assert_cmpfloat(tree->nodes[i].self, ==, stacks[i] % 5 > 0 ? stacks[i] : 0);
    g_assert_cmpfloat(tree->nodes[i].total, >, 0);
  }
  g_assert_cmpuint(count_pruned(tree), ==, 0);
}

static void test_many_stacks_are_drawn_from_few_nodes(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  const OpfFrameId callees[] = {numbered_frame(builder, 0), numbered_frame(builder, 1)};

  /* Every stack calls both functions. */
  for (guint32 i = 0; i < OPF_MANY_STACKS; i++)
    add_sample(builder, opf_builder_stack(builder, i / 2 - 1, callees[i % 2]), OPF_NONE, 1);
  g_autoptr(OpfFilter) filter = filter_of(opf_builder_snapshot(builder), OPF_SEPARATE_NONE, FALSE);
  g_autoptr(OpfTree) tree = opf_tree_new_for_drawing(filter, NULL, 0.01, NULL, NULL);

  g_assert_true(opf_tree_depends_on_zoom(filter));
  g_assert_cmpuint(tree->n_nodes, <, 1000);
  g_assert_cmpuint(count_pruned(tree), >, 0);
}

static void test_bottom_up_is_bounded(void)
{
  g_autoptr(OpfFilter) filter = filter_of(deep_profile(DEPTH, 1, 1), OPF_SEPARATE_NONE, TRUE);
  g_autoptr(OpfTree) tree = opf_tree_new(filter, NULL, NULL);
  guint n_leaves = 0;

  g_assert_cmpuint(tree->n_nodes, <, OPF_MAX_ADDED_NODES + 2 * DEPTH);
  g_assert_cmpuint(count_pruned(tree), >, 0);
  for (guint32 child = 1; child < tree->n_nodes; child = tree->nodes[child].end)
    n_leaves++;
  g_assert_cmpuint(n_leaves, ==, DEPTH);
}

static void test_separation_is_bounded(void)
{
  guint n_threads = OPF_MAX_TABLE_COLUMNS + 10;
  g_autoptr(OpfFilter) filter =
      filter_of(deep_profile(2, DEPTH, n_threads), OPF_SEPARATE_THREAD, FALSE);
  g_autoptr(OpfTree) tree = opf_tree_new(filter, NULL, NULL);
  g_autoptr(OpfCosts) costs =
      opf_costs_new(filter, OPF_BY_FUNCTION, OPF_COLUMNS_GROUPS, NULL, NULL);
  guint32 heaviest = opf_tree_heaviest_child(tree, OPF_ROOT);

  g_assert_cmpuint(count_pruned(tree), ==, n_threads - 1);
  g_assert_cmpuint(tree->nodes[heaviest].end - heaviest, ==, DEPTH + 1);

  g_assert_cmpuint(costs->n_columns, ==, OPF_MAX_TABLE_COLUMNS + 1);
  g_assert_cmpfloat(costs->columns[OPF_MAX_TABLE_COLUMNS - 1].weight, ==, 1e6);
  g_assert_cmpstr(costs->columns[OPF_MAX_TABLE_COLUMNS].name, ==, "[others]");
  g_assert_cmpfloat(costs->columns[OPF_MAX_TABLE_COLUMNS].weight, ==, 10);
}

static void test_too_many_inlined_frames(void)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  OpfFrame frame =
      *(const OpfFrame *)opf_builder_row(builder, OPF_TABLE_FRAMES, numbered_frame(builder, 0));
  OpfStackId stack = OPF_NONE;

  for (guint i = 0; i < 1000; i++)
    frame.location = opf_builder_add(builder, OPF_TABLE_LOCATIONS,
                                     &(OpfLocation){0, OPF_NONE, 0, frame.location});
  frame.address = 1;
  OpfFrameId nested = opf_builder_add(builder, OPF_TABLE_FRAMES, &frame);
  for (guint i = 0; i <= OPF_MAX_INLINED_FRAMES / 1000; i++)
    stack = opf_builder_stack(builder, stack, nested);
  add_sample(builder, stack, OPF_NONE, 1);

  g_autoptr(OpfProfile) profile = opf_builder_snapshot(builder);
  g_autoptr(OpfQuery) query = opf_query_new();
  g_autoptr(GError) error = NULL;
  g_assert_null(opf_filter_new(profile, query, NULL, &error));
  g_assert_error(error, OPF_ERROR, OPF_ERROR_LIMIT);
  opf_query_add_transform(query, OPF_TRANSFORM_HIDE_INLINED, NULL, NULL);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
  g_assert_cmpfloat(filter->cost.weight, ==, 1);
}

static void assert_cancelled(gconstpointer result, GError **error)
{
  g_assert_null(result);
  g_assert_error(*error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_clear_error(error);
}

static void test_cancelling(void)
{
  g_autoptr(GCancellable) stop = g_cancellable_new();
  GError *error = NULL;

  g_cancellable_cancel(stop);
  for (int inverted = FALSE; inverted <= TRUE; inverted++) {
    g_autoptr(OpfFilter) filter = filter_of(deep_profile(2, 100, 1), OPF_SEPARATE_NONE, inverted);
    assert_cancelled(opf_filter_new(filter->profile, NULL, stop, &error), &error);
    assert_cancelled(opf_tree_new(filter, stop, &error), &error);
    assert_cancelled(opf_groups_new(filter, OPF_SEPARATE_THREAD, stop, &error), &error);
    assert_cancelled(opf_costs_new(filter, OPF_BY_LINE, 0, stop, &error), &error);
    assert_cancelled(opf_callers_new(filter, 0, stop, &error), &error);

    g_autoptr(OpfTree) tree = opf_tree_new(filter, NULL, NULL);
    g_assert_cmpuint(tree->max_depth, ==, DEPTH);
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/query/large/deep-stack", test_deep_stack);
  g_test_add_func("/query/large/wide-tree", test_wide_tree);
  g_test_add_func("/query/large/many-stacks-are-drawn-from-few-nodes",
                  test_many_stacks_are_drawn_from_few_nodes);
  g_test_add_func("/query/large/bottom-up-is-bounded", test_bottom_up_is_bounded);
  g_test_add_func("/query/large/separation-is-bounded", test_separation_is_bounded);
  g_test_add_func("/query/large/too-many-inlined-frames", test_too_many_inlined_frames);
  g_test_add_func("/query/large/cancelling", test_cancelling);
  return g_test_run();
}
