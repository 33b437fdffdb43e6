/* The time chart, on made-up lives of threads and against plain references. */
#include "base/units.h"
#include "present/messages/time-chart-text.h"
#include "query/live/live-filter.h"
#include "query/timeline/busy-start.h"
#include "support/random-profile.h"

#define N_SEEDS 40
#define N_THREADS 3
#define MS ((guint64)OPF_NS_PER_MS)

typedef struct {
  OpfBuilder *builder;
  OpfEventId running, waiting;
} Maker;

static guint32 pick(GRand *random, guint32 n)
{
  return (guint32)g_rand_int_range(random, 0, (gint32)n);
}

static Maker start_profile(guint64 end)
{
  Maker maker = {opf_builder_new()};
  OpfProcess process = {.name = "app", .parent = OPF_NONE, .pid = 1};

  process.run = opf_builder_add(maker.builder, OPF_TABLE_RUNS, &(OpfRun){.end = end});
  opf_builder_add(maker.builder, OPF_TABLE_PROCESSES, &process);
  for (guint32 tid = 1; tid <= N_THREADS; tid++)
    opf_builder_add(maker.builder, OPF_TABLE_THREADS, &(OpfThread){"app", 0, tid});
  maker.running = opf_builder_event(maker.builder, "cpu-clock", OPF_UNIT_NANOSECONDS);
  maker.waiting = opf_builder_event(maker.builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
  return maker;
}

static OpfProfile *end_profile(Maker *maker)
{
  g_autoptr(OpfBuilder) builder = maker->builder;
  return opf_builder_snapshot(builder);
}

/* Names are between semicolons, and one that begins with a question mark is unnamed. */
static OpfStackId add_stack(const Maker *maker, const char *names)
{
  OpfModuleId module = opf_builder_module(maker->builder, "/lib/app", NULL, OPF_MODULE_BINARY);
  g_auto(GStrv) parts = g_strsplit(names, ";", -1);
  OpfStackId stack = OPF_NONE;

  for (char **name = parts; *name; name++) {
    guint32 flags = g_str_equal(*name, OPF_FUNCTION_KERNEL) ? OPF_FUNCTION_UNSAMPLED
                    : g_str_equal(*name, "[truncated]")     ? OPF_FUNCTION_TRUNCATED
                    : g_str_equal(*name, "[events]")        ? OPF_FUNCTION_WAIT
                    : **name == '?'                         ? OPF_FUNCTION_UNNAMED
                                                            : 0;
    OpfFrame frame = {OPF_NO_ADDRESS, module,
                      opf_builder_named_location(maker->builder, module, *name, flags)};
    stack = opf_builder_stack(maker->builder, stack,
                              opf_builder_add(maker->builder, OPF_TABLE_FRAMES, &frame));
  }
  return stack;
}

static void add(const Maker *maker, OpfEventId event, const char *stack, guint64 end,
                guint64 length, guint32 count)
{
  OpfSample sample = {end, (double)length, add_stack(maker, stack), 0, count};
  opf_builder_add_sample(maker->builder, event, &sample);
}

static OpfTimeChart *chart_of(const OpfProfile *profile, const OpfQuery *query)
{
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
  return opf_time_chart_new(filter, NULL, NULL, NULL);
}

static char *path_of(const OpfTree *tree, guint32 node)
{
  GString *path = g_string_new(NULL);

  for (; node != OPF_ROOT; node = tree->nodes[node].parent)
    g_string_prepend(g_string_prepend_c(path, ';'), opf_tree_name(tree, node));
  return g_string_free(path, FALSE);
}

/* "NAME@ROW START-END", in milliseconds, for each call of the first lane. */
static void expect_calls(const OpfTimeChart *chart, const char *expected)
{
  OpfColumns columns = {0, chart->tree->filter->profile->end, 10000};
  g_auto(OpfLaneLayout) layout = opf_lane_lay_out(chart, chart->lanes, columns, 0, 100);
  g_autoptr(GString) text = g_string_new(NULL);

  for (guint i = 0; i < layout.calls->len; i++) {
    const OpfCall *call = &g_array_index(layout.calls, OpfCall, i);
    g_string_append_printf(text, "%s%s@%u %g-%g", i > 0 ? ", " : "",
                           opf_tree_name(chart->tree, opf_call_node(call)), call->row,
                           (double)call->start / MS, (double)call->end / MS);
  }
  g_assert_cmpstr(text->str, ==, expected);
}

static void test_waits_are_in_place(void)
{
  Maker maker = start_profile(14 * MS);

  add(&maker, maker.running, "main;load", 1 * MS, MS, 1);
  add(&maker, maker.running, "main;load", 2 * MS, MS, 1);
  add(&maker, maker.waiting, "main;load;read", 12 * MS + MS / 2, 10 * MS, 1);
  add(&maker, maker.running, "main;draw", 13 * MS, MS, 1);
  g_autoptr(OpfProfile) profile = end_profile(&maker);
  g_autoptr(OpfTimeChart) chart = chart_of(profile, NULL);

  expect_calls(chart, "main@0 0-13, load@1 0-12.5, read@2 2.5-12.5, [sleeping]@3 2.5-12.5, "
                      "draw@1 12.5-13");

  /* A filter leaves a hole, and moves nothing. */
  g_autoptr(OpfQuery) query = opf_query_new();
  opf_query_set_ids(query, OPF_SET_STATES, &(guint32){OPF_THREAD_RUNNING}, 1);
  g_autoptr(OpfTimeChart) running = chart_of(profile, query);
  expect_calls(running, "main@0 0-2, load@1 0-2, main@0 12.5-13, draw@1 12.5-13");
}

static void test_idle_time_always_shows(void)
{
  Maker maker = start_profile(12 * MS);
  OpfStackId poll = add_stack(&maker, "main;[events]");
  g_autoptr(OpfQuery) query = opf_query_new();
  guint32 busy[OPF_ACCOUNT_IDLE];

  add(&maker, maker.running, "main", 1 * MS, MS, 1);
  add(&maker, maker.waiting, "main;[events]", 11 * MS, 10 * MS, 1);
  add(&maker, maker.running, "main", 12 * MS, MS, 1);
  g_autoptr(OpfProfile) earlier = opf_builder_snapshot(maker.builder);
  opf_builder_add(maker.builder, OPF_TABLE_CAUSES,
                  &(OpfCause){earlier->stacks[poll].frame, OPF_CAUSE_EVENTS, "", OPF_NONE});
  g_autoptr(OpfProfile) profile = end_profile(&maker);
  for (guint32 part = 0; part < G_N_ELEMENTS(busy); part++)
    busy[part] = part;
  opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
  opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, busy, G_N_ELEMENTS(busy));
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
  g_autoptr(OpfTimeChart) chart = opf_time_chart_new(filter, NULL, NULL, NULL);

  g_assert_cmpfloat(filter->cost.weight, ==, 2 * MS);
  expect_calls(chart, "main@0 0-12, [events]@1 1-11");
}

static void test_time_without_a_stack_cuts_no_call(void)
{
  Maker maker = start_profile(200 * MS);

  add(&maker, maker.running, "main;load;parse", 1 * MS, MS, 1);
  add(&maker, maker.running, "[kernel]", 2 * MS, MS, 0);
  add(&maker, maker.running, "main;load;check", 3 * MS, MS, 1);
  add(&maker, maker.running, "[kernel]", 4 * MS, MS, 0);
  add(&maker, maker.running, "main;load", 200 * MS, MS, 1);
  g_autoptr(OpfProfile) profile = end_profile(&maker);
  g_autoptr(OpfTimeChart) chart = chart_of(profile, NULL);

  expect_calls(chart, "main@0 0-3, load@1 0-3, parse@2 0-1, [kernel]@2 1-2, check@2 2-3, "
                      "[kernel]@0 3-4, main@0 199-200, load@1 199-200");
}

static void test_a_truncated_stack_cuts_no_call(void)
{
  Maker maker = start_profile(4 * MS);

  add(&maker, maker.running, "main;a", 1 * MS, MS, 1);
  add(&maker, maker.running, "[truncated];deep;x", 2 * MS, MS, 1);
  add(&maker, maker.running, "[truncated];deep;y", 3 * MS, MS, 1);
  add(&maker, maker.running, "main;b", 4 * MS, MS, 1);
  g_autoptr(OpfProfile) profile = end_profile(&maker);
  g_autoptr(OpfTimeChart) chart = chart_of(profile, NULL);

  expect_calls(chart,
               "main@0 0-4, a@1 0-1, [truncated]@1 1-3, deep@2 1-3, x@3 1-2, y@3 2-3, b@1 3-4");
}

/* The outermost counts, and a zoom shows the interruptions that it left out before. */
static void test_chapters(void)
{
  Maker maker = start_profile(300 * MS);

  for (guint64 i = 1; i <= 300; i++)
    add(&maker, maker.running,
        i == 150   ? "main;gtk_widget_show"
        : i <= 100 ? "main;gtk_init;dlopen"
        : i <= 200 ? "main;gtk_widget_init_template"
                   : "main;other",
        i * MS, MS, 1);
  g_autoptr(OpfProfile) profile = end_profile(&maker);
  g_autoptr(OpfTimeChart) chart = chart_of(profile, NULL);

  for (guint zoom = 1; zoom <= 10; zoom += 9) {
    OpfColumns columns = {0, 300 * MS, 300 * zoom};
    g_auto(OpfLaneLayout) layout = opf_lane_lay_out(chart, chart->lanes, columns, 0, 1);
    g_autoptr(GArray) boxes = opf_lane_chapters(chart, chart->lanes, &layout, columns);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < boxes->len; i++) {
      const OpfChapterBox *box = &g_array_index(boxes, OpfChapterBox, i);
      g_string_append_printf(text, "%s until %g. ", opf_chapter_title(box->chapter),
                             (double)box->end / MS);
    }
    g_assert_cmpstr(text->str, ==,
                    zoom == 1 ? "Starting the toolkit until 100. Building widgets until 200. "
                              : "Starting the toolkit until 100. Building widgets until 149. "
                                "Showing widgets until 150. Building widgets until 200. ");
  }
  for (OpfChapter chapter = OPF_CHAPTER_NONE + 1; chapter < OPF_N_CHAPTERS; chapter++)
    g_assert_cmpstr(opf_chapter_title(chapter), !=, "");
}

/* The thread works for 100 ms, and then waits for the rest of a second but for some short turns. */
static guint64 end_of_start(OpfCauseKind cause, guint64 turn)
{
  Maker maker = start_profile(1000 * MS);
  OpfStackId stack = add_stack(&maker, "main;[events]");
  const OpfStack *wait = opf_builder_row(maker.builder, OPF_TABLE_STACKS, stack);

  opf_builder_add(maker.builder, OPF_TABLE_CAUSES, &(OpfCause){wait->frame, cause, "", OPF_NONE});
  for (guint64 i = 1; i <= 100; i++)
    add(&maker, maker.running, "main;load", i * MS, MS, 1);
  for (guint64 i = 2; i <= 10; i++) {
    add(&maker, maker.waiting, "main;[events]", (i * 100 - turn) * MS, (100 - turn) * MS, 1);
    for (guint64 time = i * 100 - turn + 1; time <= i * 100; time++)
      add(&maker, maker.running, "main;paint", time * MS, MS, 1);
  }
  g_autoptr(OpfProfile) profile = end_profile(&maker);
  g_autoptr(OpfTimeChart) chart = chart_of(profile, NULL);
  return opf_busy_start_end(chart);
}

static void test_a_busy_start(void)
{
  g_assert_cmpuint(end_of_start(OPF_CAUSE_EVENTS, 2), ==, 100 * MS);
  g_assert_cmpuint(end_of_start(OPF_CAUSE_EVENTS, 30), ==, 1000 * MS);
  g_assert_cmpuint(end_of_start(OPF_CAUSE_SLEEP, 2), ==, 1000 * MS);
}

static void test_summed_waits_fill_the_gaps(void)
{
  Maker maker = start_profile(9 * MS);

  for (guint64 end = 3 * MS; end <= 9 * MS; end += 3 * MS)
    add(&maker, maker.running, "work", end, MS, 1);
  add(&maker, maker.waiting, "", 9 * MS, 5 * MS, 40);
  g_autoptr(OpfProfile) profile = end_profile(&maker);
  g_autoptr(OpfTimeChart) chart = chart_of(profile, NULL);

  expect_calls(chart, "[sleeping]@0 1-2, work@0 2-9, [sleeping]@1 3-5, [sleeping]@1 6-8");
}

static void test_folds(void)
{
  Maker maker = start_profile(2 * MS);
  g_autoptr(GArray) unfolded = g_array_new(FALSE, FALSE, sizeof(OpfFunctionId));

  add(&maker, maker.running, "_start;__libc_start_main;main;?a;?b;x", 1 * MS, MS, 1);
  add(&maker, maker.running, "_start;__libc_start_main;main;?a;?b;y", 2 * MS, MS, 1);
  g_autoptr(OpfProfile) profile = end_profile(&maker);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
  g_autoptr(OpfTimeChart) chart = opf_time_chart_new(filter, NULL, NULL, NULL);

  expect_calls(chart, "_start@0 0-2, main@1 0-2, ?a@2 0-2, x@3 0-1, y@3 1-2");
  opf_time_chart_unfold(chart, chart->nodes[chart->lanes->slices.items->node].caller, unfolded);
  g_autoptr(OpfTimeChart) opened = opf_time_chart_new(filter, unfolded, NULL, NULL);
  expect_calls(opened, "_start@0 0-2, main@1 0-2, ?a@2 0-2, ?b@3 0-2, x@4 0-1, y@4 1-2");
}

/* Threads that run and wait by turns, with stacks that change a little at a time. A `unit` of one
 * nanosecond makes every wait a short one. */
static OpfProfile *random_life(GRand *random, guint n_samples, guint64 unit)
{
  static const char *const names[] = {"a;", "b;", "?c;"};
  Maker maker = start_profile(0);

  for (OpfThreadId thread = 0; thread < N_THREADS; thread++) {
    g_autoptr(GString) stack = g_string_new("main;");
    guint64 now = 1;

    for (guint i = 0; i < n_samples; i++) {
      guint32 what = pick(random, 20), length = 1 + pick(random, 4);
      if (pick(random, 3) == 0 && stack->len < 16)
        g_string_append(stack, names[pick(random, G_N_ELEMENTS(names))]);
      if (pick(random, 3) == 0 && stack->len > strlen("main;"))
        g_string_truncate(stack, (gsize)(g_strrstr_len(stack->str, (gssize)stack->len - 1, ";") -
                                         stack->str + 1));
      now += unit * (pick(random, 5) ? length : pick(random, what == 0 ? 40 : 8));
      g_autofree char *frames = what == 1
                                    ? g_strdup(OPF_FUNCTION_KERNEL)
                                    : g_strdup_printf("%s%.*s", what > 16 ? "[truncated];" : "",
                                                      (int)stack->len - 1, stack->str);
      OpfSample sample = {now,    (double)(length * unit),         add_stack(&maker, frames),
                          thread, what == 1 ? 0 : 1 + (what == 2), .flags = what == 3};
      opf_builder_add_sample(maker.builder, what >= 2 && what < 6 ? maker.waiting : maker.running,
                             &sample);
    }
  }
  return end_profile(&maker);
}

static char *path_of_stack(const OpfExpandedStacks *stacks, OpfStackId stack)
{
  GString *path = g_string_new(NULL);

  for (guint32 row = opf_expanded_of_stack(stacks, stack); row != OPF_ROOT;
       row = stacks->rows[row].parent)
    g_string_prepend(g_string_prepend_c(path, ';'),
                     stacks->profile->functions[opf_expanded_function(stacks, row)].name);
  return g_string_free(path, FALSE);
}

static gboolean has_sample(const OpfFilter *filter, OpfThreadId thread, guint64 time,
                           const char *path)
{
  const OpfSource *source = filter->sources;

  for (gsize i = 0; i < source->samples->length; i++) {
    if (opf_samples_time(source->samples, i) != time ||
        opf_samples_thread(source->samples, i) != thread || !opf_filter_passes(filter, source, i))
      continue;
    g_autofree char *own = path_of_stack(filter->stacks, opf_samples_stack(source->samples, i));
    if (!*own || g_str_equal(own, path))
      return TRUE;
  }
  return FALSE;
}

static guint count_moments(const OpfFilter *filter, OpfThreadId thread)
{
  const OpfSource *source = filter->sources;
  guint64 previous = filter->profile->start;
  guint count = 0;

  for (gsize i = 0; i < source->samples->length; i++) {
    if (opf_samples_thread(source->samples, i) != thread ||
        opf_samples_count(source->samples, i) == 0)
      continue;
    count +=
        opf_samples_time(source->samples, i) > previous && opf_filter_passes(filter, source, i);
    previous = opf_samples_time(source->samples, i);
  }
  return count;
}

/* Every sample is at its own moment with its own stack, whatever the transforms. */
static void test_samples(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    g_autoptr(OpfProfile) profile = opf_test_random_profile(seed, 300);
    g_autoptr(OpfQuery) query = opf_query_new();

    opf_query_set_event(query, seed % 4 ? "cpu-clock" : "page-faults");
    query->inverted = seed % 3 == 0;
    query->separation = seed % OPF_N_SEPARATIONS;
    opf_query_add_function_transform(query, seed % (OPF_TRANSFORM_COLLAPSE_RECURSION + 1), profile,
                                     seed % 3);
    opf_query_set_ids(query, OPF_SET_CPUS, (const guint32[]){0, 2}, seed % 2 * 2);
    g_autoptr(OpfFilter) filter = opf_filter_new(profile, query, NULL, NULL);
    g_autoptr(OpfTimeChart) chart = opf_time_chart_new(filter, NULL, NULL, NULL);
    guint expected = 0, found = 0;

    for (const OpfChartLane *lane = chart->lanes; lane < chart->lanes + chart->n_lanes; lane++) {
      for (guint32 i = 0; i < lane->slices.length; i++) {
        const OpfSlice *slice = &lane->slices.items[i];
        g_autofree char *path =
            path_of(chart->tree, slice->graft != OPF_ROOT ? slice->graft : slice->node);
        g_assert_cmpuint(slice->end, >, opf_slice_start(&lane->slices, i));
        found += slice->kind == OPF_SLICE_SAMPLE;
        if (slice->kind == OPF_SLICE_SAMPLE)
          g_assert_true(has_sample(filter, lane->thread, slice->end, path));
      }
      g_assert_true(lane == chart->lanes || lane[-1].running >= lane->running);
    }
    for (OpfThreadId thread = 0; thread < profile->n_threads; thread++)
      expected += count_moments(filter, thread);
    g_assert_cmpuint(found, ==, expected);
  }
}

/* No wait is drawn longer than it was, nor later than it was known. */
static void test_waits_keep_their_lengths(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfProfile) profile = random_life(random, 100, MS);
    g_autoptr(OpfTimeChart) chart = chart_of(profile, NULL);
    const OpfSamples *waits = chart->tree->filter->sources[1].samples;

    g_assert_cmpuint(chart->n_lanes, ==, N_THREADS);
    for (const OpfChartLane *lane = chart->lanes; lane < chart->lanes + chart->n_lanes; lane++) {
      double drawn = 0;

      for (guint32 i = lane->slices.length; i-- > 0;) {
        const OpfSlice *slice = &lane->slices.items[i];
        double known = 0;

        g_assert_cmpuint(slice->end, >, opf_slice_start(&lane->slices, i));
        if (slice->kind < OPF_SLICE_SLEEPING)
          continue;
        drawn += (double)(slice->end - opf_slice_start(&lane->slices, i));
        for (gsize w = 0; w < waits->length; w++)
          known += opf_samples_thread(waits, w) == lane->thread &&
                           opf_samples_time(waits, w) >= slice->end
                       ? opf_samples_weight(waits, w)
                       : 0;
        g_assert_cmpfloat(drawn, <=, known);
      }
      g_assert_cmpfloat(drawn, >, lane->waiting / 2);
    }
  }
}

/* What a slice has in a row, or zeros. */
static OpfCallee callee_in_row(const OpfTimeChart *chart, const OpfSlice *slice, guint32 row)
{
  g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(OpfCallee));

  for (guint32 node = slice->graft; node != OPF_ROOT; node = chart->tree->nodes[node].parent)
    if (chart->nodes[node].head == node)
      g_array_prepend_vals(path, &(OpfCallee){slice->node, node}, 1);
  for (guint32 node = slice->node; node != OPF_ROOT; node = chart->tree->nodes[node].parent)
    if (chart->nodes[node].head == node)
      g_array_prepend_vals(path, &(OpfCallee){node}, 1);
  return row < path->len ? g_array_index(path, OpfCallee, row) : (OpfCallee){0};
}

static gboolean is_same(OpfCallee a, OpfCallee b)
{
  return a.node == b.node && a.graft == b.graft;
}

static void check_facts(const OpfTimeChart *chart, const OpfChartLane *lane, const OpfCall *call)
{
  const OpfSlice *items = lane->slices.items;
  OpfCallFacts facts = opf_call_facts(chart, lane, call);
  guint32 first = call->first, end = first, n_samples = 0;

  while (first > 0 && is_same(callee_in_row(chart, &items[first - 1], call->row), call->callee))
    first--;
  while (end < lane->slices.length &&
         is_same(callee_in_row(chart, &items[end], call->row), call->callee))
    end++;
  for (guint32 i = first; i < end; i++)
    n_samples += items[i].kind == OPF_SLICE_SAMPLE;
  g_assert_cmpuint(end, >, call->first);
  g_assert_cmpint(facts.is_crowd, ==, end <= call->last);
  if (facts.is_crowd)
    return;
  g_assert_cmpuint(facts.start, ==, opf_slice_start(&lane->slices, first));
  g_assert_cmpuint(facts.end, ==, items[end - 1].end);
  g_assert_cmpuint(facts.n_samples, ==, n_samples);
}

/* Each box is right to within a column, and each call that covers a whole column has a box. */
static void check_row(const OpfTimeChart *chart, const OpfChartLane *lane, OpfColumns columns,
                      const GArray *calls, guint32 row)
{
  guint64 step = opf_column_length(columns), length = columns.to - columns.from;
  g_autofree OpfCallee *drawn = g_new0(OpfCallee, length);
  const OpfCall *previous = NULL;

  for (guint i = 0; i < calls->len; i++) {
    const OpfCall *call = &g_array_index(calls, OpfCall, i);
    if (call->row != row)
      continue;
    g_assert_true(!previous || previous->end < call->start ||
                  (previous->end == call->start && !is_same(previous->callee, call->callee)));
    for (guint64 time = MAX(call->start, columns.from); time < MIN(call->end, columns.to); time++)
      drawn[time - columns.from] = call->callee;
    if (call->parent != OPF_NONE) {
      const OpfCall *parent = &g_array_index(calls, OpfCall, call->parent);
      g_assert_true(parent->row + 1 == row && parent->start <= call->start &&
                    parent->end >= call->end);
    }
    check_facts(chart, lane, call);
    previous = call;
  }
  for (guint32 i = 0; i < lane->slices.length; i++) {
    guint64 start = opf_slice_start(&lane->slices, i), end = lane->slices.items[i].end;
    OpfCallee truth = callee_in_row(chart, &lane->slices.items[i], row);

    for (guint64 time = MAX(start, columns.from); time < MIN(end, columns.to); time++)
      if (time / step * step >= start && (time / step + 1) * step <= end)
        g_assert_true(is_same(drawn[time - columns.from], truth));
  }
}

static gboolean is_under(const OpfTree *tree, guint32 node, guint32 caller)
{
  while (node != caller && node != OPF_ROOT)
    node = tree->nodes[node].parent;
  return node == caller;
}

static void test_layout(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfProfile) profile = random_life(random, seed % 8 ? 60 : 900, 1);
    g_autoptr(OpfTimeChart) chart = chart_of(profile, NULL);
    const OpfChartLane *lane = &chart->lanes[seed % N_THREADS];
    guint32 from = pick(random, (guint32)profile->end / 2), first_row = pick(random, 3);
    guint32 length = 1 + pick(random, (guint32)profile->end), end_row = first_row + 6;
    OpfColumns columns = {from, from + length,
                          seed % 2 ? length : 1 + pick(random, length / 2 + 1)};
    g_auto(OpfLaneLayout) layout = opf_lane_lay_out(chart, lane, columns, first_row, end_row);

    g_assert_cmpuint(layout.slices->len, <=, columns.n_columns + 1);
    for (guint32 row = first_row; row < end_row; row++)
      check_row(chart, lane, columns, layout.calls, row);
    for (guint32 node = 1; node < chart->tree->n_nodes; node++) {
      guint32 first = 0;
      while (first < lane->slices.length &&
             (lane->slices.items[first].end <= from ||
              (!is_under(chart->tree, lane->slices.items[first].graft, node) &&
               !is_under(chart->tree, lane->slices.items[first].node, node))))
        first++;
      g_assert_cmpuint(opf_slices_find_node(&lane->slices, chart->tree, node, from, columns.to), ==,
                       first < lane->slices.length &&
                               opf_slice_start(&lane->slices, first) < columns.to
                           ? first
                           : OPF_NONE);
    }
  }
}

/* Looking at the same place of each column would see only one of the two functions. */
static void test_work_in_step_with_the_columns(void)
{
  Maker maker = start_profile(2000 * MS);
  guint64 drawing = 0;

  for (guint64 i = 1; i <= 2000; i++)
    add(&maker, maker.running, i % 4 ? "draw" : "think", i * MS, MS, 1);
  g_autoptr(OpfProfile) profile = end_profile(&maker);
  g_autoptr(OpfTimeChart) chart = chart_of(profile, NULL);
  g_auto(OpfLaneLayout) layout =
      opf_lane_lay_out(chart, chart->lanes, (OpfColumns){0, 2000 * MS, 500}, 0, 1);

  for (guint i = 0; i < layout.calls->len; i++) {
    const OpfCall *call = &g_array_index(layout.calls, OpfCall, i);
    if (g_str_equal(opf_tree_name(chart->tree, call->callee.node), "draw"))
      drawing += call->end - call->start;
  }
  g_assert_cmpfloat_with_epsilon((double)drawing / (2000.0 * MS), 0.75, 0.08);
}

/* The slices after `time` of each thread's samples and exact waits. */
static char *describe_after(const OpfTimeChart *chart, guint64 time)
{
  GString *text = g_string_new(NULL);

  for (OpfThreadId thread = 0; thread < N_THREADS; thread++) {
    for (const OpfChartLane *lane = chart->lanes; lane < chart->lanes + chart->n_lanes; lane++) {
      for (guint32 i = opf_slices_find(&lane->slices, 0, time);
           lane->thread == thread && i < lane->slices.length; i++) {
        const OpfSlice *slice = &lane->slices.items[i];
        g_autofree char *path = path_of(chart->tree, slice->node);
        g_autofree char *graft = path_of(chart->tree, slice->graft);

        g_string_append_printf(text, "%u: %s + %s of kind %u until %g\n", thread, path, graft,
                               slice->kind, (double)slice->end / MS);
      }
    }
  }
  return g_string_free(text, FALSE);
}

/* Its first moments lack the samples before them, to which a stack without callers is joined. */
static void test_the_latest_part(void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(OpfProfile) profile = random_life(random, 300, MS);
    g_autoptr(OpfMemo) memo = opf_memo_new();
    g_autoptr(OpfQuery) query = opf_query_new();
    guint64 since = profile->end / 2;

    if (seed % 2)
      opf_query_add_transform(query, OPF_TRANSFORM_MERGE, "a", NULL);
    g_autoptr(OpfFilter) live = opf_filter_new_live(memo, profile, query, NULL, NULL);
    g_autoptr(OpfFilter) latest = opf_filter_new_since(live, since, NULL, NULL);
    g_autoptr(OpfTimeChart) part = opf_time_chart_new(latest, NULL, NULL, NULL);
    g_autoptr(OpfTimeChart) whole = chart_of(profile, query);
    g_autofree char *found = describe_after(part, since + 100 * MS);
    g_autofree char *expected = describe_after(whole, since + 100 * MS);

    g_assert_cmpstr(found, ==, expected);
    g_assert_cmpstr(found, !=, "");
    g_assert_cmpuint(part->tree->filter->profile->n_stacks, <, profile->n_stacks);
    g_assert_cmpuint(part->tree->filter->profile->start, ==, profile->start);
  }
}

static void test_a_call_from_before_the_latest_part(void)
{
  Maker maker = start_profile(10 * MS);

  for (guint64 i = 1; i <= 10; i++)
    add(&maker, maker.running,
        i == 6   ? "[kernel]"
        : i <= 8 ? "main;load"
                 : "main;draw",
        i * MS, MS, i != 6);
  g_autoptr(OpfProfile) profile = end_profile(&maker);
  g_autoptr(OpfFilter) filter = opf_filter_new(profile, NULL, NULL, NULL);
  g_autoptr(OpfFilter) latest = opf_filter_new_since(filter, 6 * MS, NULL, NULL);
  g_autoptr(OpfTimeChart) chart = opf_time_chart_new(latest, NULL, NULL, NULL);
  g_auto(OpfLaneLayout) layout =
      opf_lane_lay_out(chart, chart->lanes, (OpfColumns){0, 10 * MS, 100}, 0, 2);

  expect_calls(chart, "[kernel]@0 5-6, main@0 6-10, load@1 6-8, draw@1 8-10");
  for (guint i = 0; i < layout.calls->len; i++) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    opf_call_describe(chart, chart->lanes, &g_array_index(layout.calls, OpfCall, i), lines);
    g_assert_true(g_str_has_prefix(lines->pdata[0], i < 3 ? "At least " : "About "));
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/time-chart/waits-are-in-place", test_waits_are_in_place);
  g_test_add_func("/time-chart/idle-time", test_idle_time_always_shows);
  g_test_add_func("/time-chart/stackless-time", test_time_without_a_stack_cuts_no_call);
  g_test_add_func("/time-chart/truncated", test_a_truncated_stack_cuts_no_call);
  g_test_add_func("/time-chart/chapters", test_chapters);
  g_test_add_func("/time-chart/busy-start", test_a_busy_start);
  g_test_add_func("/time-chart/summed-waits", test_summed_waits_fill_the_gaps);
  g_test_add_func("/time-chart/folds", test_folds);
  g_test_add_func("/time-chart/samples", test_samples);
  g_test_add_func("/time-chart/waits-keep-their-lengths", test_waits_keep_their_lengths);
  g_test_add_func("/time-chart/layout", test_layout);
  g_test_add_func("/time-chart/work-in-step", test_work_in_step_with_the_columns);
  g_test_add_func("/time-chart/latest-part", test_the_latest_part);
  g_test_add_func("/time-chart/call-from-before", test_a_call_from_before_the_latest_part);
  return g_test_run();
}
