/* Holds the queries of a live filter against those of an ordinary one, on seeded profiles that
 * grow. */
#include "support/query-reference.h"

#include <math.h>

#include "base/limits.h"
#include "base/units.h"
#include "present/search.h"
#include "query/account/branches.h"
#include "query/account/findings.h"
#include "query/annotate/site-costs.h"
#include "query/costs/callers.h"
#include "query/costs/costs.h"
#include "query/live/live-filter.h"
#include "query/live/running.h"
#include "query/memory/heap-history.h"
#include "query/timeline/span-notes.h"
#include "query/tree/tree.h"
#include "support/growing-program.h"

#define N_SEEDS 24
#define N_UPDATES 30
#define TREE_SHARE 0.03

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

static void describe_table(GHashTable *sums, const OpfFilter *filter, guint choice)
{
  OpfCostColumns columns = OPF_COLUMNS_GROUPS | OPF_COLUMNS_EVENTS;
  g_autoptr(OpfCosts) costs =
      choice < OPF_BY_GROUP
          ? opf_costs_new(filter, choice, columns, NULL, NULL)
          : opf_costs_new_by_group(filter, 1 + choice - OPF_BY_GROUP, columns, NULL, NULL);

  ref_add(sums, costs->n_rows, "rows of the table");
  for (guint32 i = 0; i < costs->n_rows; i++) {
    const OpfCostRow *row = &costs->rows[i];
    g_autofree char *name = opf_costs_name(costs, i);
    guint32 id = costs->key == OPF_BY_LINE ? 0 : row->id;

    g_assert_true(i == 0 || row[-1].self.weight >= row->self.weight);
    ref_add(sums, row->self.weight, "self of %s %u", name, id);
    ref_add(sums, row->total.weight, "total of %s %u", name, id);
    ref_add(sums, row->total.samples, "samples of %s %u", name, id);
    for (guint32 k = 0; k < costs->n_columns; k++) {
      OpfCostEntry entry = opf_cost_column_get(&costs->columns[k], i);
      ref_add(sums, entry.self, "self of %s %u under %s, column %u", name, id,
              costs->columns[k].name, k);
      ref_add(sums, entry.total, "total of %s %u under %s, column %u", name, id,
              costs->columns[k].name, k);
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
  g_assert_cmpstr(opf_tree_name(tree, node), ==, opf_tree_name(whole, twin));
  g_assert_cmpfloat(own->total, ==, other->total);
  g_assert_cmpfloat(own->samples, ==, other->samples);
  if (own->flags & OPF_NODE_PRUNED) {
    g_assert_true(own->kind != OPF_NODE_WAIT || tree->inverted);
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
  guint32 zoom = program_pick(program, 4) ? OPF_ROOT : program_pick(program, whole->n_nodes);
  g_auto(GStrv) path = zoom == OPF_ROOT ? NULL : opf_tree_path(whole, zoom);
  g_autoptr(OpfTree) tree =
      opf_tree_new_for_drawing(live, (const char *const *)path, TREE_SHARE, NULL, NULL);

  check_node(tree, OPF_ROOT, whole, OPF_ROOT, TREE_SHARE * plain->cost.weight, zoom);
}

/* Functions may share a line, and its row must lead to one that passes the filter. */
static void check_lines(const OpfFilter *live, const OpfFilter *plain)
{
  g_autoptr(OpfCosts) lines = opf_costs_new(live, OPF_BY_LINE, 0, NULL, NULL);
  g_autoptr(OpfCosts) functions = opf_costs_new(plain, OPF_BY_FUNCTION, 0, NULL, NULL);

  for (guint32 line = 0; line < lines->n_rows; line++) {
    guint32 row = 0;
    while (row < functions->n_rows && functions->rows[row].id != opf_costs_function(lines, line))
      row++;
    g_assert_cmpuint(row, <, functions->n_rows);
  }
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

/* What the user has chosen, beside the query. */
typedef struct {
  OpfFunctionId function;
  guint table; /* an OpfCostKey, and from OPF_BY_GROUP on a separation */
  gboolean without_kernel;
  guint search; /* an index into `searches` */
} Choices;

static const char *const searches[] = {"work1", "main|first", "sleeping|work2",
                                       "preempted|CPU 1|app"};

static void describe_search(GHashTable *sums, const OpfFilter *filter, const char *expression)
{
  g_autoptr(GRegex) search = opf_search_new(expression, TRUE, NULL);
  g_autoptr(OpfTree) tree = filter->memo ? NULL : opf_tree_new(filter, NULL, NULL);
  g_autoptr(OpfMatches) matches = tree ? opf_matches_new(tree, search, NULL, NULL) : NULL;
  double weight = matches ? matches->weight : 0;

  if (!matches)
    opf_search_weigh(search, filter, &weight, NULL, NULL);
  ref_add(sums, weight, "matches");
}

#define N_TABLES (OPF_BY_GROUP + OPF_N_SEPARATIONS - 1)

static GHashTable *describe(const OpfFilter *filter, Choices choices)
{
  GHashTable *sums = ref_sums_new();

  ref_add(sums, filter->cost.weight, "weight");
  ref_add(sums, filter->cost.samples, "samples");
  ref_add(sums, filter->running_weight, "running weight");
  ref_add(sums, filter->is_empty, "emptiness");
  describe_findings(sums, filter, choices.without_kernel);
  describe_callers(sums, filter, choices.function);
  describe_table(sums, filter, choices.table);
  describe_sites(sums, filter);
  describe_stalls(sums, filter);
  describe_search(sums, filter, searches[choices.search]);
  return sums;
}

static void add_transform(Program *program, OpfQuery *query, const OpfProfile *profile)
{
  OpfTransformKind kind = program_pick(program, OPF_TRANSFORM_SHOW_INTERPRETER + 1);
  /* The first frames are the common ones. */
  OpfFunctionId function =
      profile->locations[profile->frames[program_pick(program, 4)].location].function;

  if (kind > OPF_TRANSFORM_FOLD_MODULE)
    opf_query_add_transform(query, kind, NULL, NULL);
  else
    opf_query_add_function_transform(query, kind, profile, function);
}

static void change_query(Program *program, OpfQuery *query, const OpfProfile *profile)
{
  static const char *const events[] = {NULL,
                                       "page-faults",
                                       OPF_EVENT_OFF_CPU,
                                       OPF_EVENT_WALL_CLOCK,
                                       OPF_EVENT_WALL_CLOCK,
                                       OPF_EVENT_ALLOCATED};
  static const OpfSpanChoice spans[] = {{OPF_SPAN_STALL, .longer_than = 100 * OPF_NS_PER_MS},
                                        {OPF_SPAN_MARK},
                                        {OPF_SPAN_MARK, .name = "long"},
                                        {OPF_SPAN_FRAME, .longer_than = 16 * OPF_NS_PER_MS}};
  OpfSet set = OPF_SET_THREADS + program_pick(program, OPF_N_SETS - OPF_SET_THREADS);
  const guint32 ids[] = {0, 1 + program_pick(program, 2), OPF_ACCOUNT_WAITING};
  guint64 tenth = (profile->end - profile->start + 10 * OPF_NS_PER_SECOND) / 10;

  opf_query_remove_all_parts(query);
  opf_query_set_event(query, events[program_pick(program, G_N_ELEMENTS(events))]);
  opf_query_set_ids(query, set, ids, program_pick(program, 2) * G_N_ELEMENTS(ids));
  for (guint n = program_pick(program, 3); n > 0; n--)
    add_transform(program, query, profile);
  if (program_pick(program, 3) == 0)
    opf_query_set_inside(query, &spans[program_pick(program, G_N_ELEMENTS(spans))]);
  if (program_pick(program, 3) == 0)
    query->from = tenth * program_pick(program, 7);
  if (program_pick(program, 3) == 0)
    query->to = query->from + tenth * (1 + program_pick(program, 5));
}

static void change_shape(Program *program, OpfQuery *query)
{
  query->inverted = program_pick(program, 2) == 0;
  query->separation =
      program_pick(program, 3) ? program_pick(program, OPF_N_SEPARATIONS) : OPF_SEPARATE_NONE;
}

static void test_queries(void)
{
  for (guint32 seed = 1; seed <= (g_test_thorough() ? 40 : 1) * N_SEEDS; seed++) {
    g_auto(Program) program = program_new(seed, seed % 4 == 0);
    g_autoptr(OpfMemo) memo = opf_memo_new();
    g_autoptr(OpfQuery) query = opf_query_new();
    g_autoptr(OpfProfile) previous = NULL;
    Choices choices = {0, seed % N_TABLES, seed % 3 == 0, seed / 4 % G_N_ELEMENTS(searches)};

    for (guint update = 0; update < N_UPDATES; update++) {
      g_autoptr(OpfProfile) profile = program_grow(&program, 30);
      /* A job that was cancelled may still ask about the snapshot before. */
      const OpfProfile *asked = previous && program_is_upset(&program) ? previous : profile;

      if (program_pick(&program, update > 0 ? 20 : 2) == 0)
        change_query(&program, query, profile);
      if (program_pick(&program, update > 0 ? 20 : 2) == 0)
        change_shape(&program, query);
      if (program_is_upset(&program))
        choices.function = program_pick(&program, 10);
      if (program_is_upset(&program))
        choices.table = program_pick(&program, N_TABLES);
      if (program_is_upset(&program))
        choices.search = program_pick(&program, G_N_ELEMENTS(searches));

      g_autoptr(OpfFilter) live = opf_filter_new_live(memo, asked, query, NULL, NULL);
      g_autoptr(OpfFilter) plain = opf_filter_new(asked, query, NULL, NULL);
      g_assert_nonnull(live->memo);
      /* A page that is hidden misses updates. */
      if (program_pick(&program, 5) > 0) {
        g_autoptr(GHashTable) found = describe(live, choices);
        g_autoptr(GHashTable) expected = describe(plain, choices);
        assert_near(found, expected);
        assert_near(expected, found);
        check_tree(&program, live, plain);
        if (choices.table == OPF_BY_LINE)
          check_lines(live, plain);
      }
      g_clear_pointer(&previous, opf_profile_unref);
      previous = g_steal_pointer(&profile);
    }
  }
}

static void test_whole_tree(void)
{
  g_auto(Program) program = program_new(1, TRUE);
  g_autoptr(OpfProfile) profile = program_grow(&program, 100);
  g_autoptr(OpfMemo) memo = opf_memo_new();
  g_autoptr(OpfQuery) query = opf_query_new();
  g_autoptr(OpfFilter) live = opf_filter_new_live(memo, profile, query, NULL, NULL);
  g_autoptr(OpfFilter) plain = opf_filter_new(profile, query, NULL, NULL);
  g_autoptr(OpfTree) tree = opf_tree_new(live, NULL, NULL);
  g_autoptr(OpfTree) plain_tree = opf_tree_new(plain, NULL, NULL);

  g_assert_cmpuint(tree->n_nodes, ==, plain_tree->n_nodes);
  check_node(tree, OPF_ROOT, plain_tree, OPF_ROOT, 0, OPF_ROOT);
}

/* It has more stacks than an inverted tree takes at a time, and more threads than columns. */
static void test_large_batch(void)
{
  g_auto(Program) program = program_new(2, TRUE);
  g_autoptr(OpfMemo) memo = opf_memo_new();
  g_autoptr(OpfQuery) query = opf_query_new();

  for (guint32 i = 0; i < OPF_MAX_TABLE_COLUMNS + 20; i++)
    opf_builder_append(program.builder, OPF_TABLE_THREADS, &(OpfThread){"many", 0, 1000 + i});
  opf_profile_unref(program_grow(&program, 30000));
  program.now += 10 * OPF_NS_PER_SECOND;
  g_autoptr(OpfProfile) profile = program_grow(&program, 100);

  query->inverted = TRUE;
  query->separation = OPF_SEPARATE_THREAD;
  g_autoptr(OpfFilter) live = opf_filter_new_live(memo, profile, query, NULL, NULL);
  g_autoptr(OpfFilter) plain = opf_filter_new(profile, query, NULL, NULL);
  g_autoptr(GHashTable) found = ref_sums_new(), expected = ref_sums_new();
  g_autoptr(OpfTree) whole = opf_tree_new(plain, NULL, NULL);

  /* The second look opens all that the first has left closed. */
  for (guint look = 0; look < 2; look++) {
    double share = look == 0 ? TREE_SHARE : 0;
    g_autoptr(OpfTree) tree = opf_tree_new_for_drawing(live, NULL, share, NULL, NULL);
    check_node(tree, OPF_ROOT, whole, OPF_ROOT, share * plain->cost.weight, OPF_NONE);
  }
  describe_table(found, live, OPF_BY_MODULE);
  describe_table(expected, plain, OPF_BY_MODULE);
  ref_assert_equal(found, expected);
}

static void test_deep_inverted_tree(void)
{
  g_auto(Program) program = program_new(2, TRUE);
  g_autoptr(OpfMemo) memo = opf_memo_new();
  g_autoptr(OpfQuery) query = opf_query_new();
  OpfSample sample = {program.now, OPF_NS_PER_SECOND, OPF_NONE, .count = 1};

  for (guint depth = 0; depth < 2 * OPF_MAX_LIVE_INVERTED_DEPTH; depth++)
    sample.stack = opf_builder_stack(program.builder, sample.stack, depth % 2);
  opf_builder_add_sample(program.builder, 0, &sample);
  query->inverted = TRUE;
  for (guint update = 0; update < 6; update++) {
    g_autoptr(OpfProfile) profile = program_grow(&program, 30);
    g_autoptr(OpfFilter) live = opf_filter_new_live(memo, profile, query, NULL, NULL);
    g_autoptr(OpfTree) tree = opf_tree_new_for_drawing(live, NULL, 0, NULL, NULL);

    g_assert_cmpuint(tree->max_depth, ==, OPF_MAX_LIVE_INVERTED_DEPTH);
    for (const OpfNode *node = tree->nodes; node < tree->nodes + tree->n_nodes; node++)
      g_assert_cmpint((node->flags & OPF_NODE_PRUNED) != 0, ==, node->depth == tree->max_depth);
  }
}

static void test_overgrown_tree(void)
{
  g_auto(Program) program = program_new(2, TRUE);
  g_autoptr(OpfMemo) memo = opf_memo_new();
  g_autoptr(OpfQuery) query = opf_query_new();
  OpfSample sample = {program.now, 1, OPF_NONE, .count = 1};
  guint n_threads = 2000;

  for (guint depth = 0; depth < OPF_MAX_LIVE_ADDED_NODES / n_threads; depth++)
    sample.stack = opf_builder_stack(program.builder, sample.stack, depth % 2);
  for (guint32 i = 0; i < n_threads; i++) {
    sample.thread =
        opf_builder_append(program.builder, OPF_TABLE_THREADS, &(OpfThread){"many", 0, 1000 + i});
    opf_builder_add_sample(program.builder, 0, &sample);
  }
  query->separation = OPF_SEPARATE_THREAD;
  g_autoptr(OpfProfile) profile = program_grow(&program, 30);
  g_autoptr(OpfFilter) live = opf_filter_new_live(memo, profile, query, NULL, NULL);
  g_autoptr(OpfTree) tree = opf_tree_new_for_drawing(live, NULL, 0, NULL, NULL);

  g_assert_cmpuint(tree->n_nodes, <, 2 * OPF_MAX_ADDED_NODES);
  g_assert_cmpuint(tree->groups->n_groups, >, n_threads);
  g_assert_cmpfloat(tree->nodes[OPF_ROOT].total, ==, live->cost.weight);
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
      g_autoptr(OpfProfile) profile = program_grow(&program, 30);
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
  *(guint *)count += strstr(message, "“total ") || strstr(message, "“tree ") ||
                     strstr(message, "costs ") || strstr(message, "“search ") ||
                     strstr(message, "“heap”");
}

/* Returns how often sums started again after the first half of the updates. */
static guint count_late_starts(const OpfQuery *query, gboolean has_cycles)
{
  g_auto(Program) program = program_new(1, TRUE);
  g_autoptr(OpfMemo) memo = opf_memo_new();
  g_autoptr(GRegex) search = opf_search_new("work1", FALSE, NULL);
  guint n_starts = 0, n_early = 0;
  guint handler = g_log_set_handler(G_LOG_DOMAIN, G_LOG_LEVEL_DEBUG, count_start, &n_starts);

  if (has_cycles)
    opf_builder_set(program.builder, OPF_TABLE_EVENTS, 0,
                    &(OpfEvent){"cycles", OPF_UNIT_EVENTS, .frequency = 1000});
  for (guint update = 0; update < N_UPDATES; update++) {
    g_autoptr(OpfProfile) profile = program_grow(&program, 300);
    g_autoptr(OpfFilter) live = opf_filter_new_live(memo, profile, query, NULL, NULL);
    g_autoptr(OpfFilter) plain = opf_filter_new(profile, query, NULL, NULL);

    g_assert_cmpfloat_with_epsilon(live->running_weight, plain->running_weight,
                                   0.01 * plain->running_weight + 1);
    opf_findings_free(opf_findings_new(live, NULL, NULL));
    opf_tree_unref(opf_tree_new_for_drawing(live, NULL, TREE_SHARE, NULL, NULL));
    opf_costs_free(
        opf_costs_new(live, OPF_BY_FUNCTION, OPF_COLUMNS_GROUPS | OPF_COLUMNS_EVENTS, NULL, NULL));
    opf_search_weigh(search, live, &(double){0}, NULL, NULL);
    opf_heap_history_unref(opf_heap_history_new(live, NULL, NULL));
    n_early = update < N_UPDATES / 2 ? n_starts : n_early;
  }
  g_log_remove_handler(G_LOG_DOMAIN, handler);
  g_assert_cmpuint(n_early, >=, 5);
  return n_starts - n_early;
}

/* Each of the steps adds to the query. */
static void test_keeping_sums(void)
{
  g_autoptr(OpfQuery) query = opf_query_new();

  g_assert_cmpuint(count_late_starts(query, FALSE), ==, 0);
  opf_query_set_event(query, OPF_EVENT_ALLOCATED);
  g_assert_cmpuint(count_late_starts(query, FALSE), ==, 0);
  opf_query_set_event(query, OPF_EVENT_WALL_CLOCK);
  g_assert_cmpuint(count_late_starts(query, TRUE), ==, 0);
  opf_query_set_ids(query, OPF_SET_ACCOUNT_PARTS, &(guint32){OPF_ACCOUNT_WAITING}, 1);
  g_assert_cmpuint(count_late_starts(query, FALSE), ==, 0);
  query->inverted = TRUE;
  query->separation = OPF_SEPARATE_THREAD;
  g_assert_cmpuint(count_late_starts(query, FALSE), ==, 0);
  opf_query_set_inside(query, &(OpfSpanChoice){OPF_SPAN_STALL});
  g_assert_cmpuint(count_late_starts(query, FALSE), ==, 0);
  opf_query_set_inside(query, &(OpfSpanChoice){OPF_SPAN_MARK});
  g_assert_cmpuint(count_late_starts(query, FALSE), ==, 0);
  opf_query_add_transform(query, OPF_TRANSFORM_DROP, "work7", NULL);
  query->from = 3 * OPF_NS_PER_SECOND;
  query->to = 6 * OPF_NS_PER_SECOND;
  g_assert_cmpuint(count_late_starts(query, FALSE), ==, 0);
}

int main(int argc, char **argv)
{
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/live/an-update-equals-a-fresh-query", test_queries);
  g_test_add_func("/live/a-whole-tree-weighs-a-live-filter", test_whole_tree);
  g_test_add_func("/live/many-stacks-and-threads-at-once", test_large_batch);
  g_test_add_func("/live/an-inverted-tree-is-cut-short", test_deep_inverted_tree);
  g_test_add_func("/live/an-overgrown-tree-becomes-an-ordinary-one", test_overgrown_tree);
  g_test_add_func("/live/a-calm-run-settles-each-sample-once", test_settling_once);
  g_test_add_func("/live/every-kind-of-query-keeps-its-sums", test_keeping_sums);
  return g_test_run();
}
