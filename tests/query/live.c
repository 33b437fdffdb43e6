/* Holds the queries of a live filter against those of an ordinary one, on seeded profiles that
 * grow. */
#include "support/query-reference.h"

#include <math.h>

#include "base/units.h"
#include "query/account/branches.h"
#include "query/account/findings.h"
#include "query/annotate/site-costs.h"
#include "query/costs/callers.h"
#include "query/costs/costs.h"
#include "query/live/live-filter.h"
#include "query/live/running.h"
#include "query/timeline/span-notes.h"
#include "query/timeline/tracks.h"
#include "query/tree/tree.h"
#include "support/random-profile.h"

#define N_SEEDS 12
#define N_UPDATES 30
#define MS 1000000U
#define TREE_SHARE 0.03

typedef struct {
  OpfBuilder *builder;
  GRand *random;
  gboolean is_calm; /* nothing changes but what is recent */
  OpfEventId waits;
  guint64 now;
  OpfFrameId newest_frame;
} Program;

static guint32 pick(Program *program, guint32 bound)
{
  return (guint32)g_rand_int_range(program->random, 0, (gint32)bound);
}

static guint32 pick_row(Program *program, OpfTable table)
{
  return pick(program, opf_builder_length(program->builder, table));
}

static gboolean is_upset(Program *program)
{
  return !program->is_calm && pick(program, 25) == 0;
}

static void add_cause(Program *program, OpfCauseKind kind)
{
  OpfBuilder *builder = program->builder;
  OpfModuleId module = opf_builder_no_module(builder);
  OpfFrame frame = {kind, module,
                    opf_builder_named_location(builder, module, "[waiting]", OPF_FUNCTION_WAIT)};
  gboolean has_holder = kind == OPF_CAUSE_LOCK || kind == OPF_CAUSE_THREAD;
  OpfCause cause = {opf_builder_append(builder, OPF_TABLE_FRAMES, &frame), kind,
                    kind == OPF_CAUSE_FILE ? "/data" : "",
                    has_holder ? pick_row(program, OPF_TABLE_THREADS) : OPF_NONE};

  opf_builder_append(builder, OPF_TABLE_CAUSES, &cause);
}

static void add_named_frame(Program *program, const char *path, OpfModuleKind kind,
                            const char *name)
{
  opf_builder_named_frame(program->builder, opf_builder_module(program->builder, path, NULL, kind),
                          1, name);
}

/* Its CPython hides frames, and its Perl has no names. */
static void add_scripts(Program *program)
{
  OpfModule python = {"/usr/bin/python3", .kind = OPF_MODULE_BINARY,
                      .flags = OPF_MODULE_INTERPRETER};

  opf_builder_add(program->builder, OPF_TABLE_MODULES, &python);
  add_named_frame(program, python.path, OPF_MODULE_BINARY, "PyObject_Call");
  add_named_frame(program, "/home/u/app.py", OPF_MODULE_SCRIPT, "parse");
  add_named_frame(program, "/usr/bin/perl", OPF_MODULE_BINARY, "Perl_pp_add");
  add_named_frame(program, "/usr/lib/libgtk-3.so", OPF_MODULE_BINARY, "gtk_widget_allocate");
}

static Program program_new(guint32 seed, gboolean is_calm)
{
  Program program = {opf_builder_new(), g_rand_new_with_seed(seed), is_calm,
                     .now = 2 * OPF_NS_PER_SECOND};

  opf_test_fill_random(program.builder, program.random, 30);
  program.waits = opf_builder_event(program.builder, OPF_EVENT_OFF_CPU, OPF_UNIT_NANOSECONDS);
  for (OpfCauseKind kind = OPF_CAUSE_LOCK; kind < OPF_N_CAUSE_KINDS; kind++)
    add_cause(&program, kind);
  add_named_frame(&program, "/home/u/app", OPF_MODULE_BINARY, "first");
  program.newest_frame = opf_builder_length(program.builder, OPF_TABLE_FRAMES) - 1;
  return program;
}

static void program_clear(Program *program)
{
  opf_builder_free(program->builder);
  g_rand_free(program->random);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Program, program_clear)

static OpfStackId pick_stack(Program *program, gboolean waits)
{
  OpfBuilder *builder = program->builder;
  guint32 n_frames = opf_builder_length(builder, OPF_TABLE_FRAMES);
  OpfStackId stack = pick(program, 20) == 0 ? OPF_NONE
                     : pick(program, 2)     ? pick(program, 4)
                                            : pick_row(program, OPF_TABLE_STACKS);

  while (pick(program, 2))
    stack = opf_builder_stack(builder, stack,
                              pick(program, 10) ? pick(program, n_frames) : program->newest_frame);
  if (!waits || pick(program, 10) == 0)
    return stack;
  const OpfCause *cause =
      opf_builder_row(builder, OPF_TABLE_CAUSES, pick_row(program, OPF_TABLE_CAUSES));
  return opf_builder_stack(builder, stack, cause->frame);
}

static void add_sample(Program *program, guint64 time, guint64 length)
{
  OpfEventId event = pick(program, 3) ? pick(program, 5) == 0 : program->waits;
  OpfSample sample = {time,
                      (double)length,
                      pick_stack(program, event == program->waits),
                      pick_row(program, OPF_TABLE_THREADS),
                      .count = 1,
                      .cpu = (guint16)pick(program, 2),
                      .flags = event == program->waits && pick(program, 5) == 0};

  opf_builder_add_sample(program->builder, event, &sample);
}

static void rename_frame(Program *program, OpfFrameId id)
{
  OpfFrame frame = *(const OpfFrame *)opf_builder_row(program->builder, OPF_TABLE_FRAMES, id);

  frame.location = pick(program, 20);
  opf_builder_set(program->builder, OPF_TABLE_FRAMES, id, &frame);
}

/* Each of these changes what old samples mean. */
static void upset(Program *program)
{
  OpfBuilder *builder = program->builder;

  if (is_upset(program))
    rename_frame(program, pick(program, 20));
  if (is_upset(program))
    add_sample(program, program->now / 2, 1 + pick(program, 50 * MS));
  if (is_upset(program))
    add_sample(program, program->now, program->now / 2);
  if (is_upset(program)) {
    OpfThreadId id = pick_row(program, OPF_TABLE_THREADS);
    OpfThread thread = *(const OpfThread *)opf_builder_row(builder, OPF_TABLE_THREADS, id);
    thread.end = 1 + pick(program, 30 * MS);
    opf_builder_set(builder, OPF_TABLE_THREADS, id, &thread);
  }
  if (is_upset(program)) {
    OpfModule module = *(const OpfModule *)opf_builder_row(builder, OPF_TABLE_MODULES, 0);
    module.flags ^= OPF_MODULE_OWN;
    opf_builder_set(builder, OPF_TABLE_MODULES, 0, &module);
  }
  if (is_upset(program)) {
    OpfCause cause = *(const OpfCause *)opf_builder_row(builder, OPF_TABLE_CAUSES, 0);
    cause.kind = cause.kind == OPF_CAUSE_LOCK ? OPF_CAUSE_THREAD : OPF_CAUSE_LOCK;
    opf_builder_set(builder, OPF_TABLE_CAUSES, 0, &cause);
  }
  if (is_upset(program))
    program->now += 70 * OPF_NS_PER_SECOND;
}

/* It lies in the samples that come next, and the one before it may turn out to be longer. */
static void add_stall(Program *program)
{
  OpfBuilder *builder = program->builder;
  guint32 n_spans = opf_builder_length(builder, OPF_TABLE_SPANS);
  OpfSpan span = {program->now,
                  program->now + (60 + pick(program, 200)) * (guint64)MS,
                  OPF_NONE,
                  OPF_NONE,
                  pick_row(program, OPF_TABLE_THREADS),
                  OPF_SPAN_STALL};

  if (n_spans > 0 && pick(program, 4) == 0) {
    OpfSpan last = *(const OpfSpan *)opf_builder_row(builder, OPF_TABLE_SPANS, n_spans - 1);
    last.end = MAX(last.end, program->now);
    opf_builder_set(builder, OPF_TABLE_SPANS, n_spans - 1, &last);
  }
  opf_builder_append(builder, OPF_TABLE_SPANS, &span);
}

/* As in a recording, a new frame gets its name in the next snapshot, and samples are a bit late. */
static OpfProfile *grow(Program *program, guint n_samples)
{
  OpfBuilder *builder = program->builder;

  rename_frame(program, program->newest_frame);
  program->newest_frame =
      opf_builder_append(builder, OPF_TABLE_FRAMES, &(OpfFrame){program->now, 0, 0});
  if (pick(program, 10) == 0)
    add_scripts(program);
  if (pick(program, 10) == 0)
    opf_builder_append(builder, OPF_TABLE_THREADS,
                       &(OpfThread){"new", pick(program, 2), 200, program->now - 500 * MS});
  upset(program);
  add_stall(program);
  for (guint n = n_samples; n > 0; n--) {
    program->now += pick(program, 1500 * MS / n_samples);
    add_sample(program, program->now - (pick(program, 10) ? 0 : pick(program, 300 * MS)),
               1 + pick(program, 3000 * MS / n_samples));
  }
  return opf_builder_snapshot(builder);
}

static void describe_times(GHashTable *sums, const OpfTimes *times, const char *what, guint32 id)
{
  for (OpfAccountPart part = 0; part < OPF_N_ACCOUNT_PARTS; part++)
    ref_add(sums, times->parts[part], "%s %u in part %d", what, id, part);
}

static void describe_branches(GHashTable *sums, const OpfFindings *findings,
                              gboolean without_kernel)
{
  OpfBranchWeights weights = {findings->filter, findings->account, findings->is_whole_run,
                              without_kernel};
  g_autoptr(GArray) branches = opf_big_branches(&weights, G_MAXUINT, NULL, NULL);

  for (guint i = 0; i < branches->len; i++) {
    const OpfHotCode *branch = &g_array_index(branches, OpfHotCode, i);
    ref_add(sums, branch->weight, "branch %u", branch->function);
  }
}

static void describe_findings(GHashTable *sums, const OpfFilter *filter, gboolean without_kernel)
{
  g_autoptr(OpfFindings) findings = opf_findings_new(filter, NULL, NULL);
  const OpfRunAccount *account = findings->account;

  for (guint i = 0; i <= findings->length; i++) {
    const OpfFinding *finding = i < findings->length ? &findings->list[i] : &findings->hottest;
    ref_add(sums, finding->weight, "finding %u of kind %d in %u, line %u", i, finding->kind,
            finding->function, finding->line);
  }
  describe_times(sums, &account->run, "run", 0);
  for (guint32 i = 0; i <= filter->profile->n_threads; i++) {
    describe_times(sums, &account->threads[i], "thread", i);
    describe_times(sums, &account->explained_by_thread[i], "explained by thread", i);
  }
  for (guint32 i = 0; i < findings->waits->n_rows; i++) {
    const OpfWait *wait = &findings->waits->rows[i];
    g_autofree char *key = g_strdup_printf("wait %d %d “%s” at %u in %u, held by %u at %u",
                                           wait->cause_kind, wait->part, wait->name, wait->site,
                                           wait->thread, wait->holder, wait->holder_site);
    ref_add(sums, wait->cost.weight, "%s", key);
    ref_add(sums, wait->explained, "explained by %s", key);
  }
  describe_branches(sums, findings, without_kernel);
}

static void describe_calls(GHashTable *sums, const GArray *calls, const char *what)
{
  for (guint i = 0; i < calls->len; i++)
    ref_add(sums, g_array_index(calls, OpfCall, i).weight, "%s %u", what,
            g_array_index(calls, OpfCall, i).function);
}

static void describe_callers(GHashTable *sums, const OpfFilter *filter, OpfFunctionId function)
{
  g_autoptr(OpfCallers) callers = opf_callers_new(filter, function, NULL, NULL);

  ref_add(sums, callers->self, "self");
  ref_add(sums, callers->total, "total");
  describe_calls(sums, callers->callers, "caller");
  describe_calls(sums, callers->callees, "callee");
  for (guint i = 0; i < callers->own_lines->len; i++) {
    const OpfCall *call = &g_array_index(callers->own_lines, OpfCall, i);
    ref_add(sums, call->weight, "own line %u", filter->profile->locations[call->site].line);
  }
}

static void describe_site(GHashTable *sums, OpfSiteCost cost, const char *what, guint event,
                          guint64 id)
{
  ref_add(sums, cost.self, "self of %s %" G_GUINT64_FORMAT " in %u", what, id, event);
  ref_add(sums, cost.total, "total of %s %" G_GUINT64_FORMAT " in %u", what, id, event);
  ref_add(sums, cost.heat, "heat of %s %" G_GUINT64_FORMAT " in %u", what, id, event);
}

static void describe_sites(GHashTable *sums, const OpfFilter *filter)
{
  g_autoptr(GPtrArray) events = opf_site_costs_for_events(filter, 2, NULL, NULL);

  for (guint event = 0; event < events->len; event++) {
    const OpfSiteCosts *costs = events->pdata[event];
    for (guint i = 0; i < costs->lines->len; i++) {
      const OpfLineCost *line = &g_array_index(costs->lines, OpfLineCost, i);
      describe_site(sums, line->cost, "line", event, opf_id_pair(line->file, line->line));
    }
    for (guint i = 0; i < costs->addresses->len; i++) {
      const OpfAddressCost *address = &g_array_index(costs->addresses, OpfAddressCost, i);
      describe_site(sums, address->cost, "frame", event, address->frame);
    }
    for (OpfFunctionId id = 0; id < filter->profile->n_functions; id++) {
      if (costs->functions[id].location == OPF_NONE)
        continue;
      const OpfLocation *hot = &filter->profile->locations[costs->functions[id].location];
      ref_add(sums, opf_site_costs_of_line(costs, hot->file, hot->line).total,
              "hottest line of %u in %u", id, event);
    }
  }
}

/* Explained times are no whole numbers, so the order of adding shows in their last digits. */
static void assert_near(GHashTable *part, GHashTable *whole)
{
  g_autofree gpointer *keys = g_hash_table_get_keys_as_array(part, NULL);

  for (gsize i = 0; keys[i]; i++) {
    const double *own = g_hash_table_lookup(part, keys[i]);
    const double *other = g_hash_table_lookup(whole, keys[i]);
    if (fabs(*own - (other ? *other : 0)) > 0.5)
      g_error("%s is %.1f or %.1f", (const char *)keys[i], *own, other ? *other : 0);
  }
}

static void check_node(const OpfTree *tree, guint32 node, const OpfTree *whole, guint32 twin,
                       double least, guint32 zoom)
{
  const OpfNode *own = &tree->nodes[node], *other = &whole->nodes[twin];
  gboolean leads_to_zoom = twin <= zoom && zoom < other->end;
  guint32 child = node + 1;

  g_assert_cmpuint(own->kind, ==, other->kind);
  g_assert_cmpuint(own->id, ==, other->id);
  g_assert_cmpfloat(own->total, ==, other->total);
  g_assert_cmpfloat(own->samples, ==, other->samples);
  if (own->flags & OPF_NODE_PRUNED) {
    g_assert_true(!leads_to_zoom && own->total < least && own->end == child);
    return;
  }
  g_assert_cmpfloat(own->self, ==, other->self);
  for (guint32 i = twin + 1; i < other->end; i = whole->nodes[i].end) {
    g_assert_cmpuint(child, <, own->end);
    check_node(tree, child, whole, i, twin == zoom ? TREE_SHARE * own->total : least, zoom);
    child = tree->nodes[child].end;
  }
  g_assert_cmpuint(child, ==, own->end);
}

static void check_tree(Program *program, const OpfFilter *live, const OpfFilter *plain)
{
  g_autoptr(OpfTree) whole = opf_tree_new(plain, NULL, NULL);
  guint32 zoom = pick(program, 4) ? OPF_ROOT : pick(program, whole->n_nodes);
  g_auto(GStrv) path = zoom == OPF_ROOT ? NULL : opf_tree_path(whole, zoom);
  g_autoptr(OpfTree) tree =
      opf_tree_new_for_drawing(live, (const char *const *)path, TREE_SHARE, NULL, NULL);

  check_node(tree, OPF_ROOT, whole, OPF_ROOT, TREE_SHARE * plain->cost.weight, zoom);
}

static void describe_stalls(GHashTable *sums, const OpfFilter *filter)
{
  g_auto(OpfSpanNotes) notes = opf_span_notes_of(filter);

  for (guint32 i = 0; i < notes.stalls->length; i++) {
    const OpfStall *stall = &notes.stalls->list[i];
    for (OpfThreadState state = 0; state < OPF_N_THREAD_STATES; state++)
      ref_add(sums, stall->times[state], "stall %u at %u in %u, for %u %s, state %d", i,
              stall->cause.site, stall->cause.callee, stall->cause.wait, stall->cause.name, state);
  }
}

static GHashTable *describe(const OpfFilter *filter, OpfFunctionId function,
                            gboolean without_kernel)
{
  GHashTable *sums = ref_sums_new();

  ref_add(sums, filter->cost.weight, "weight");
  ref_add(sums, filter->cost.samples, "samples");
  ref_add(sums, filter->running_weight, "running weight");
  ref_add(sums, filter->is_empty, "emptiness");
  describe_findings(sums, filter, without_kernel);
  describe_callers(sums, filter, function);
  describe_sites(sums, filter);
  describe_stalls(sums, filter);
  return sums;
}

static void change_query(Program *program, OpfQuery *query)
{
  static const char *const events[] = {NULL, "page-faults", OPF_EVENT_OFF_CPU, OPF_EVENT_WALL_CLOCK,
                                       OPF_EVENT_WALL_CLOCK};
  OpfSet set = OPF_SET_THREADS + pick(program, OPF_N_SETS - OPF_SET_THREADS);
  const guint32 ids[] = {0, 1 + pick(program, 2), OPF_ACCOUNT_WAITING};

  opf_query_remove_all_parts(query);
  opf_query_set_event(query, events[pick(program, G_N_ELEMENTS(events))]);
  opf_query_set_ids(query, set, ids, pick(program, 2) * G_N_ELEMENTS(ids));
}

static void test_queries(void)
{
  for (guint32 seed = 1; seed <= (g_test_thorough() ? 40 : 1) * N_SEEDS; seed++) {
    g_auto(Program) program = program_new(seed, seed % 4 == 0);
    g_autoptr(OpfMemo) memo = opf_memo_new();
    g_autoptr(OpfQuery) query = opf_query_new();
    g_autoptr(OpfProfile) previous = NULL;
    OpfFunctionId function = 0;

    for (guint update = 0; update < N_UPDATES; update++) {
      g_autoptr(OpfProfile) profile = grow(&program, 30);
      /* A job that was cancelled may still ask about the snapshot before. */
      const OpfProfile *asked = previous && is_upset(&program) ? previous : profile;

      if (pick(&program, update > 0 ? 20 : 2) == 0)
        change_query(&program, query);
      if (is_upset(&program))
        function = pick(&program, 10);

      g_autoptr(OpfFilter) live = opf_filter_new_live(memo, asked, query, NULL, NULL);
      g_autoptr(OpfFilter) plain = opf_filter_new(asked, query, NULL, NULL);
      g_assert_nonnull(live->memo);
      /* A page that is hidden misses updates. */
      if (pick(&program, 5) > 0) {
        g_autoptr(GHashTable) found = describe(live, function, seed % 3 == 0);
        g_autoptr(GHashTable) expected = describe(plain, function, seed % 3 == 0);
        assert_near(found, expected);
        assert_near(expected, found);
        check_tree(&program, live, plain);
      }
      g_clear_pointer(&previous, opf_profile_unref);
      previous = g_steal_pointer(&profile);
    }
  }
}

static void test_other_queries(void)
{
  g_auto(Program) program = program_new(1, TRUE);
  g_autoptr(OpfProfile) profile = grow(&program, 100);
  g_autoptr(OpfMemo) memo = opf_memo_new();
  g_autoptr(OpfQuery) query = opf_query_new();
  g_autoptr(OpfFilter) live = opf_filter_new_live(memo, profile, query, NULL, NULL);
  g_autoptr(OpfFilter) plain = opf_filter_new(profile, query, NULL, NULL);
  g_autoptr(OpfCosts) costs = opf_costs_new(live, OPF_BY_FUNCTION, 0, NULL, NULL);
  g_autoptr(OpfCosts) plain_costs = opf_costs_new(plain, OPF_BY_FUNCTION, 0, NULL, NULL);
  g_autoptr(OpfTree) tree = opf_tree_new(live, NULL, NULL);
  g_autoptr(OpfTree) plain_tree = opf_tree_new(plain, NULL, NULL);

  g_assert_cmpuint(costs->n_rows, ==, plain_costs->n_rows);
  g_assert_cmpfloat(costs->rows[0].self.weight, ==, plain_costs->rows[0].self.weight);
  g_assert_cmpuint(tree->n_nodes, ==, plain_tree->n_nodes);
  check_node(tree, OPF_ROOT, plain_tree, OPF_ROOT, 0, OPF_ROOT);
}

static gpointer count_new(void)
{
  return g_new0(guint, 1);
}

/* The data counts every sample that was ever settled, and then the recent ones. */
static gboolean count_settled(gpointer sums, const OpfBatch *batch, GError **error)
{
  ((guint *)batch->data)[0] += batch->length;
  return TRUE;
}

static gboolean count_recent(gpointer sums, const OpfBatch *recent, GError **error)
{
  ((guint *)recent->data)[1] = recent->length;
  return TRUE;
}

static void test_settling_once(void)
{
  static const OpfRunningQuery counting = {"count", count_new, g_free, count_settled, count_recent};

  for (gboolean shares = FALSE; shares <= TRUE; shares++) {
    g_auto(Program) program = program_new(1, TRUE);
    g_autoptr(OpfMemo) memo = opf_memo_new();
    g_autoptr(OpfQuery) query = opf_query_new();
    guint counts[2] = {0};

    opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
    for (guint update = 0; update < 2 * N_UPDATES; update++) {
      g_autoptr(OpfProfile) profile = grow(&program, 30);
      g_autoptr(OpfFilter) live = opf_filter_new_live(memo, profile, query, NULL, NULL);

      opf_running_query_ask(&counting, (OpfAsking){live, counts, 0, shares}, NULL, NULL);
      g_assert_cmpuint(counts[0] + counts[1], ==,
                       live->sources[0].samples->length + live->sources[1].samples->length);
      g_assert_cmpuint(counts[1], <, 10 * 30);
    }
  }
}

static void count_start(const char *domain, GLogLevelFlags level, const char *message,
                        gpointer count)
{
  *(guint *)count += strstr(message, "“total ") != NULL;
}

static void test_two_queries_of_one_event(void)
{
  g_auto(Program) program = program_new(1, TRUE);
  g_autoptr(OpfMemo) memo = opf_memo_new();
  g_autoptr(OpfQuery) query = opf_query_new();
  guint n_starts = 0;
  guint handler = g_log_set_handler(G_LOG_DOMAIN, G_LOG_LEVEL_DEBUG, count_start, &n_starts);

  opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
  opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, &(guint32){OPF_ACCOUNT_WAITING}, 1);
  for (guint update = 0; update < N_UPDATES; update++) {
    g_autoptr(OpfProfile) profile = grow(&program, 30);
    g_autoptr(OpfFilter) live = opf_filter_new_live(memo, profile, query, NULL, NULL);
    opf_findings_free(opf_findings_new(live, NULL, NULL));
  }
  g_log_remove_handler(G_LOG_DOMAIN, handler);
  g_assert_cmpuint(n_starts, >=, 2);
  g_assert_cmpuint(n_starts, <, N_UPDATES / 4);
}

static void assert_same_lane(const OpfLane *lane, const OpfLane *other, guint64 end)
{
  double bins[2][50];

  g_assert_cmpuint(lane->length, ==, other->length);
  g_assert_cmpfloat(lane->total, ==, other->total);
  for (guint32 i = 0; i < lane->length; i++)
    g_assert_cmpuint(opf_lane_span(lane, i).index, ==, opf_lane_span(other, i).index);
  opf_lane_bin(lane, 0, end, G_N_ELEMENTS(*bins), bins[0]);
  opf_lane_bin(other, 0, end, G_N_ELEMENTS(*bins), bins[1]);
  g_assert_cmpmem(bins[0], sizeof bins[0], bins[1], sizeof bins[1]);
}

/* Threads start in turn. The last has so few samples that their indexes lie far apart. */
static OpfProfile *add_busy_samples(Program *program, guint update)
{
  for (guint n = 0; n < 15000; n++) {
    OpfSample sample = {++program->now - (pick(program, 100) ? 0 : pick(program, 5000)),
                        1 + pick(program, 9),
                        OPF_NONE,
                        update > 0 && n % 5000 == 0 ? 4 : pick(program, 1 + update / 3),
                        .count = 1,
                        .cpu = (guint16)pick(program, 2)};
    opf_builder_add_sample(program->builder, n % 8 == 1 ? program->waits : 0, &sample);
  }
  return opf_builder_snapshot(program->builder);
}

static void test_tracks(void)
{
  g_auto(Program) program = program_new(1, TRUE);
  g_autoptr(OpfTracks) shown = NULL;

  opf_builder_drop_samples(program.builder);
  for (guint update = 0; update < 12; update++) {
    g_autoptr(OpfProfile) profile = add_busy_samples(&program, update);
    g_autoptr(OpfTracks) earlier = shown;
    g_autoptr(OpfTracks) fresh = opf_tracks_new(profile, 0, update >= 10);

    shown = opf_tracks_new_after(earlier, profile, 0, update >= 10);
    g_assert_cmpuint(shown->n_tracks, ==, fresh->n_tracks);
    for (guint32 i = 0; i < fresh->n_tracks; i++) {
      g_assert_cmpuint(shown->tracks[i].kind, ==, fresh->tracks[i].kind);
      g_assert_cmpuint(shown->tracks[i].id, ==, fresh->tracks[i].id);
      for (OpfActivity activity = 0; activity < OPF_N_ACTIVITIES; activity++)
        assert_same_lane(&shown->tracks[i].lanes[activity], &fresh->tracks[i].lanes[activity],
                         profile->end);
    }
  }
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/live/an-update-equals-a-fresh-query", test_queries);
  g_test_add_func("/live/other-queries-weigh-a-live-filter", test_other_queries);
  g_test_add_func("/live/a-calm-run-settles-each-sample-once", test_settling_once);
  g_test_add_func("/live/the-shown-query-and-the-account-keep-their-sums",
                  test_two_queries_of_one_event);
  g_test_add_func("/live/continued-tracks-equal-fresh-ones", test_tracks);
  return g_test_run();
}
