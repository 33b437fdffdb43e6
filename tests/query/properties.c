/* Holds each query against the naive reference, on seeded random profiles and queries. */
#include "support/query-reference.h"

#include "model/merger.h"
#include "model/own-code.h"
#include "present/messages/account-text.h"
#include "present/messages/finding-text.h"
#include "present/messages/titles.h"
#include "present/search.h"
#include "query/compare/compare.h"
#include "query/costs/callers.h"
#include "query/costs/costs.h"
#include "query/tree/flame.h"

#define N_PROFILES 25
#define N_QUERIES 12

typedef struct {
  const OpfProfile *profile;
  const OpfQuery *query;
  const OpfFilter *filter;
  const GArray *samples; /* of RefSample */
  GHashTable *found, *expected;
  GHashTable *seen; /* the keys that one sample is in */
  GRand *random;
} Case;

typedef struct {
  const char *path;
  void (*check)(const Case *c);
} Property;

#define FOR_EACH_SAMPLE(ref, array)                                                                \
  for (const RefSample *(ref) = (const RefSample *)(array)->data;                                  \
       (ref) && (ref) < (const RefSample *)(array)->data + (array)->len; (ref)++)

static const OpfLocation *location_at(const Case *c, const RefSample *ref, guint i)
{
  return &c->profile->locations[g_array_index(ref->locations, OpfLocationId, i)];
}

static void check_sample_test(const Case *c)
{
  FOR_EACH_SAMPLE (ref, c->samples) {
    ref_add(c->expected, ref->sample.weight, "weight in state %d", ref->state);
    ref_add(c->expected, ref->sample.count, "samples");
  }
  ref_add(c->found, c->filter->cost.samples, "samples");
  for (guint s = 0; s < c->filter->n_sources; s++) {
    const OpfSource *source = &c->filter->sources[s];
    for (gsize i = source->first; i < source->end; i++)
      if (opf_filter_passes(c->filter, source, i))
        ref_add(c->found, opf_filter_weight(c->filter, source, i), "weight in state %d",
                opf_source_state(source, i));
  }
}

static char *function_label(const OpfProfile *profile, OpfFunctionId id)
{
  const OpfFunction *function = &profile->functions[id];
  return g_strconcat(function->name, "@", profile->modules[function->module].name, NULL);
}

static void expect_paths(const Case *c, const RefSample *ref, const char *side)
{
  g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GString) path = g_string_new(side);
  int place = c->query->inverted ? 0 : -1;

  for (guint i = 0; i < ref->locations->len; i++)
    g_ptr_array_insert(labels, place, function_label(c->profile, ref_function(c->profile, ref, i)));
  if (ref->state != OPF_THREAD_RUNNING)
    g_ptr_array_insert(
        labels, place,
        g_strdup(ref->state == OPF_THREAD_SLEEPING ? "[sleeping]@" : "[preempted]@"));
  if (c->query->separation != OPF_SEPARATE_NONE && !*side) {
    g_autofree char *group = ref_group(c->profile, ref, c->query->separation);
    g_ptr_array_insert(labels, 0, g_strconcat(group, "@", NULL));
  }
  for (guint i = 0;; i++) {
    ref_add(c->expected, ref->sample.weight, "total %s", path->str);
    ref_add(c->expected, ref->sample.count, "samples %s", path->str);
    if (i == labels->len)
      break;
    g_string_append_printf(path, ";%s", (const char *)labels->pdata[i]);
  }
  if (!*side)
    ref_add(c->expected, ref->sample.weight, "self %s", path->str);
}

/* Also checks the tree's form. */
static GPtrArray *tree_paths(const OpfTree *tree)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  const OpfNode *nodes = tree->nodes;

  g_ptr_array_add(paths, g_strdup(""));
  g_assert_cmpuint(nodes[OPF_ROOT].end, ==, tree->n_nodes);
  for (guint32 node = 0; node < tree->n_nodes; node++) {
    double total = nodes[node].self;
    const char *name_before = "";
    guint32 child = node + 1;

    for (; child < nodes[node].end; child = nodes[child].end) {
      g_assert_cmpuint(nodes[child].parent, ==, node);
      g_assert_cmpuint(nodes[child].depth, ==, nodes[node].depth + 1);
      g_assert_cmpuint(nodes[child].depth, <=, tree->max_depth);
      total += nodes[child].total;
      if (nodes[child].kind == OPF_NODE_FUNCTION) {
        g_assert_cmpstr(name_before, <=, opf_tree_name(tree, child));
        name_before = opf_tree_name(tree, child);
      }
    }
    g_assert_cmpuint(child, ==, nodes[node].end);
    g_assert_cmpfloat(total, ==, nodes[node].total);
    if (node != OPF_ROOT)
      g_ptr_array_add(paths,
                      g_strconcat(paths->pdata[nodes[node].parent], ";", opf_tree_name(tree, node),
                                  "@", opf_tree_module_name(tree, node), NULL));
  }
  return paths;
}

static void check_tree(const Case *c)
{
  g_autoptr(OpfTree) tree = opf_tree_new(c->filter, NULL, NULL);
  g_autoptr(GPtrArray) paths = tree_paths(tree);

  FOR_EACH_SAMPLE (ref, c->samples) {
    expect_paths(c, ref, "");
  }
  for (guint32 node = 0; node < tree->n_nodes; node++) {
    const char *path = paths->pdata[node];
    g_auto(GStrv) key = opf_tree_path(tree, node);
    gboolean is_whole;

    g_assert_true(node == OPF_ROOT || tree->nodes[node].total > 0);
    /* Code in no module and samples without a frame are both "[unknown]". */
    guint32 again = opf_tree_find_path(tree, (const char *const *)key, &is_whole);
    if (!g_str_has_prefix(path, ";[unknown]"))
      g_assert_true(is_whole && again == node);
    ref_add(c->found, tree->nodes[node].total, "total %s", path);
    ref_add(c->found, tree->nodes[node].self, "self %s", path);
    ref_add(c->found, tree->nodes[node].samples, "samples %s", path);
  }
}

static void check_flame(const Case *c)
{
  g_autoptr(OpfTree) tree = opf_tree_new(c->filter, NULL, NULL);
  const OpfNode *nodes = tree->nodes;
  guint32 zoom = (guint32)g_rand_int_range(c->random, 0, (gint32)MIN(tree->n_nodes, 4));
  double least = 0.4567, scale = 1000 / nodes[zoom].total;
  g_autoptr(GArray) boxes = opf_flame_layout(tree, zoom, 1000, least);

  for (guint32 node = 0; node < tree->n_nodes; node++) {
    gboolean is_above = node <= zoom && zoom < nodes[node].end;
    if (!is_above && (node < zoom || node >= nodes[zoom].end || nodes[node].total * scale < least))
      continue;
    double x = 0, width = is_above ? 1000 : nodes[node].total * scale;
    for (guint32 expanded = node; !is_above && expanded != zoom; expanded = nodes[expanded].parent)
      for (guint32 left = nodes[expanded].parent + 1; left != expanded; left = nodes[left].end)
        x += nodes[left].total * scale;

    const OpfFlameBox *box = opf_flame_box_at(boxes, nodes[node].depth, x + width / 2);
    g_assert_nonnull(box);
    g_assert_cmpfloat_with_epsilon(box->x, x, 1e-6);
    g_assert_cmpfloat_with_epsilon(box->width, width, 1e-6);
    g_assert_cmpuint(box->node, ==, node);
    ref_add(c->expected, 1, "boxes");
  }
  ref_add(c->found, boxes->len, "boxes");
}

static void check_search(const Case *c)
{
  g_autoptr(OpfTree) tree = opf_tree_new(c->filter, NULL, NULL);
  g_autoptr(GRegex) text = opf_search_new("F<[U8", FALSE, NULL);
  g_autoptr(GRegex) expression = opf_search_new("^work1[0-9]$", TRUE, NULL);
  g_autoptr(OpfMatches) by_text = opf_matches_new(tree, text, NULL, NULL);
  g_autoptr(OpfMatches) by_expression = opf_matches_new(tree, expression, NULL, NULL);

  FOR_EACH_SAMPLE (ref, c->samples) {
    for (guint i = 0; i < ref->locations->len; i++) {
      const char *name = c->profile->functions[ref_function(c->profile, ref, i)].name;
      ref_add(c->seen, g_str_has_prefix(name, "f<[u8"), "text");
      ref_add(c->seen, g_str_has_prefix(name, "work1"), "expression");
    }
    ref_add_each(c->expected, ref->sample.weight, c->seen);
  }
  ref_add(c->found, by_text->weight, "text");
  ref_add(c->found, by_expression->weight, "expression");

  guint32 first = opf_matches_step(by_text, OPF_ROOT, FALSE), node = first;
  for (guint32 i = 0; i < by_text->n_matched; i++) {
    guint32 next = opf_matches_step(by_text, node, FALSE);
    g_assert_cmpuint(opf_matches_step(by_text, next, TRUE), ==, node);
    g_assert_true((next == first) == (i + 1 == by_text->n_matched));
    node = next;
  }
}

static guint64 row_key(const OpfProfile *profile, OpfCostKey key, const OpfLocation *location)
{
  if (key == OPF_BY_MODULE)
    return profile->functions[location->function].module;
  return key == OPF_BY_LINE && location->line > 0 ? opf_id_pair(location->file + 1, location->line)
                                                  : location->function;
}

static void expect_costs(const Case *c, OpfCostKey key, const RefSample *ref, const char *column)
{
  guint64 innermost = OPF_NONE;

  for (guint i = 0; i < ref->locations->len; i++) {
    innermost = row_key(c->profile, key, location_at(c, ref, i));
    ref_add(c->seen, 1, "total %d %s %" G_GUINT64_FORMAT, key, column, innermost);
  }
  ref_add(c->seen, 1, "total %d %s %" G_GUINT64_FORMAT, key, column, innermost);
  ref_add(c->seen, 1, "self %d %s %" G_GUINT64_FORMAT, key, column, innermost);
  ref_add_each(c->expected, ref->sample.weight, c->seen);
}

static void expect_cost_columns(const Case *c, OpfCostKey key)
{
  OpfSeparation separation = c->query->separation;

  if (separation == OPF_SEPARATE_NONE && c->filter->has_waits)
    separation = OPF_SEPARATE_STATE;
  FOR_EACH_SAMPLE (ref, c->samples) {
    g_autofree char *group =
        separation == OPF_SEPARATE_NONE ? NULL : ref_group(c->profile, ref, separation);
    expect_costs(c, key, ref, "all");
    if (group)
      expect_costs(c, key, ref, group);
  }
  for (OpfEventId event = 0; separation == OPF_SEPARATE_NONE && event < 3; event++) {
    g_autoptr(OpfQuery) query = opf_query_copy(c->query);
    opf_query_set_event(query, c->profile->events[event].name);
    g_autoptr(GArray) samples = ref_samples(c->profile, query);
    FOR_EACH_SAMPLE (ref, samples) {
      if (!g_str_equal(query->event, c->query->event))
        expect_costs(c, key, ref, opf_event_title(query->event));
    }
  }
}

static void check_costs(const Case *c)
{
  for (OpfCostKey key = OPF_BY_FUNCTION; key <= OPF_BY_LINE; key++) {
    g_autoptr(OpfCosts) costs = opf_costs_new(
        c->filter, key, OPF_COLUMNS_GROUPS | OPF_COLUMNS_EVENTS | OPF_COLUMNS_OFF_CPU, NULL, NULL);

    expect_cost_columns(c, key);
    for (guint32 i = 0; i < costs->n_rows; i++) {
      const OpfCostRow *row = &costs->rows[i];
      guint64 id = key == OPF_BY_LINE && row->id != OPF_NONE
                       ? row_key(c->profile, key, &c->profile->locations[row->id])
                       : row->id;
      g_assert_true(i == 0 || row[-1].self.weight >= row->self.weight);
      ref_add(c->found, row->self.weight, "self %d all %" G_GUINT64_FORMAT, key, id);
      ref_add(c->found, row->total.weight, "total %d all %" G_GUINT64_FORMAT, key, id);
      for (guint32 n = 0; n < costs->n_columns; n++) {
        g_autofree char *title = opf_cost_column_title(costs, &costs->columns[n]);
        OpfCostEntry entry = opf_cost_column_get(&costs->columns[n], i);
        ref_add(c->found, entry.self, "self %d %s %" G_GUINT64_FORMAT, key, title, id);
        ref_add(c->found, entry.total, "total %d %s %" G_GUINT64_FORMAT, key, title, id);
      }
    }
  }
}

static void check_costs_by_thread(const Case *c)
{
  g_autoptr(OpfCosts) costs =
      opf_costs_new_by_group(c->filter, OPF_SEPARATE_THREAD, OPF_COLUMNS_GROUPS, NULL, NULL);

  FOR_EACH_SAMPLE (ref, c->samples) {
    ref_add(c->expected, ref->sample.weight, "%u", ref->sample.thread);
    if (c->filter->has_waits)
      ref_add(c->expected, ref->sample.weight, "%u %s", ref->sample.thread,
              opf_thread_state_names[ref->state]);
  }
  for (guint32 i = 0; i < costs->n_rows; i++) {
    ref_add(c->found, costs->rows[i].total.weight, "%u", costs->rows[i].id);
    for (guint32 n = 0; n < costs->n_columns; n++)
      ref_add(c->found, opf_cost_column_get(&costs->columns[n], i).self, "%u %s", costs->rows[i].id,
              costs->columns[n].name);
  }
}

static void add_calls(const Case *c, const OpfCallers *callers)
{
  OpfFunctionId function = callers->function;

  ref_add(c->found, callers->self, "self %u", function);
  ref_add(c->found, callers->total, "total %u", function);
  for (guint i = 0; i < callers->callers->len; i++) {
    const OpfCall *call = &g_array_index(callers->callers, OpfCall, i);
    g_assert_cmpuint(c->profile->locations[call->site].function, ==, call->function);
    ref_add(c->found, call->weight, "%u called by %u", function, call->function);
  }
  for (guint i = 0; i < callers->callees->len; i++) {
    const OpfCall *call = &g_array_index(callers->callees, OpfCall, i);
    ref_add(c->found, call->weight, "%u calls %u", function, call->function);
  }
  for (guint i = 0; i < callers->own_lines->len; i++) {
    const OpfCall *call = &g_array_index(callers->own_lines, OpfCall, i);
    ref_add(c->found, call->weight, "%u from line %u", function,
            c->profile->locations[call->site].line);
  }
}

static void check_callers(const Case *c)
{
  g_autoptr(GPtrArray) all = opf_callers_new_for_all(c->filter, NULL, NULL);

  FOR_EACH_SAMPLE (ref, c->samples) {
    for (guint i = 0, own_line = 0; i < ref->locations->len; i++) {
      OpfFunctionId function = ref_function(c->profile, ref, i);
      ref_add(c->seen, 1, "total %u", function);
      ref_add(c->seen, i + 1 == ref->locations->len, "self %u", function);
      ref_add(c->seen, own_line, "%u from line %u", function, own_line);
      if (i > 0) {
        ref_add(c->seen, 1, "%u called by %u", function, ref_function(c->profile, ref, i - 1));
        ref_add(c->seen, 1, "%u calls %u", ref_function(c->profile, ref, i - 1), function);
      }
      if (opf_location_is_own_line(c->profile, location_at(c, ref, i)))
        own_line = location_at(c, ref, i)->line;
    }
    ref_add_each(c->expected, ref->sample.weight, c->seen);
  }
  for (OpfFunctionId function = 0; function < c->profile->n_functions; function++) {
    g_autoptr(OpfCallers) single =
        g_rand_boolean(c->random) ? opf_callers_new(c->filter, function, NULL, NULL) : NULL;
    if (single || all->pdata[function])
      add_calls(c, single ? single : all->pdata[function]);
  }
}

static void check_finding(const Case *c)
{
  g_autoptr(OpfFindings) findings = opf_findings_new(c->filter, NULL, NULL);
  g_autofree double *sums = g_new0(double, c->profile->n_functions);
  const OpfFinding *hottest = &findings->hottest;
  double most = 0, on_line = 0;

  FOR_EACH_SAMPLE (ref, c->samples) {
    const OpfLocation *site = NULL;
    for (guint i = 0; i < ref->locations->len; i++) {
      const OpfLocation *location = location_at(c, ref, i);
      if (opf_function_is_code(c->profile, location->function) &&
          (!site || opf_function_is_own(c->profile, location->function) ||
           !opf_function_is_own(c->profile, site->function)))
        site = location;
    }
    if (!site)
      continue;
    sums[site->function] += ref->sample.weight;
    most = MAX(most, sums[site->function]);
    if (site->function == hottest->function && site->line == hottest->line)
      on_line += ref->sample.weight;
  }
  for (guint i = 0; i < MAX(findings->length, 1); i++) {
    g_autofree char *sentence = opf_finding_text(findings, i);
    g_assert_cmpstr(sentence, !=, "");
    g_assert_true(i == 0 || findings->list[i].weight <= findings->list[i - 1].weight);
  }
  ref_add(c->expected, most, "hottest function");
  ref_add(c->found, hottest->function == OPF_NONE ? 0 : sums[hottest->function],
          "hottest function");
  if (hottest->kind == OPF_FINDING_OWN_LINE)
    g_assert_cmpfloat(on_line, ==, hottest->weight);
}

static void expect_side(const Case *c, const OpfFilter *filter, const char *side)
{
  g_autoptr(GArray) samples = ref_samples(filter->profile, filter->query);
  Case own = *c;

  own.profile = filter->profile;
  FOR_EACH_SAMPLE (ref, samples) {
    expect_paths(&own, ref, side);
    for (guint i = 0; i < ref->locations->len; i++) {
      g_autofree char *label = function_label(own.profile, ref_function(own.profile, ref, i));
      ref_add(c->seen, 1, "total %s %s", side, label);
      ref_add(c->seen, i + 1 == ref->locations->len, "self %s %s", side, label);
    }
    ref_add_each(c->expected, ref->sample.weight, c->seen);
  }
}

/* Another profile with the same functions under other ids. */
static OpfProfile *shuffled_relative(const Case *c)
{
  g_autoptr(OpfBuilder) builder = opf_builder_new();
  g_autoptr(OpfMerger) merger = opf_merger_new(builder, 0);

  opf_builder_named_frame(builder, opf_builder_no_module(builder), OPF_NO_ADDRESS, "earlier");
  g_assert_true(opf_merger_put_tables(merger, c->profile));
  for (OpfEventId event = 0; event < c->profile->n_events; event++) {
    for (gsize i = 0; i < c->profile->samples[event].length; i++) {
      OpfSample sample = opf_samples_get(&c->profile->samples[event], i);
      sample.stack = (guint32)g_rand_int_range(c->random, 0, (gint32)c->profile->n_stacks);
      g_assert_true(opf_merger_put_sample(merger, event, &sample));
    }
  }
  return opf_builder_snapshot(builder);
}

static void check_comparison(const Case *c)
{
  g_autoptr(OpfProfile) earlier = shuffled_relative(c);
  g_autoptr(OpfComparison) both = opf_comparison_new(earlier, c->profile, c->query, NULL, NULL);
  g_autoptr(OpfTree) before = opf_tree_new(both->before, NULL, NULL);
  g_autoptr(OpfTree) after = opf_tree_new(both->after, NULL, NULL);
  g_autoptr(OpfTree) tree = opf_comparison_tree(both, before, after);
  g_autoptr(GPtrArray) paths = tree_paths(tree);

  g_assert_cmpfloat(both->after->cost.weight, ==, c->filter->cost.weight);
  expect_side(c, both->before, "before");
  expect_side(c, both->after, "after");
  for (guint32 node = 0; node < tree->n_nodes; node++) {
    const char *path = paths->pdata[node];
    ref_add(c->seen, 1, "%s", path);
    ref_add(c->found, tree->changes[node].before.weight, "total before%s", path);
    ref_add(c->found, tree->changes[node].after.weight, "total after%s", path);
    ref_add(c->found, tree->changes[node].before.samples, "samples before%s", path);
    ref_add(c->found, tree->changes[node].after.samples, "samples after%s", path);
  }
  g_assert_cmpuint(g_hash_table_size(c->seen), ==, tree->n_nodes);
  for (guint i = 0; i < both->functions->len; i++) {
    const OpfFunctionChange *row = &g_array_index(both->functions, OpfFunctionChange, i);
    if (row->id == OPF_NONE)
      continue;
    g_assert_cmpuint(row->id, <, c->profile->n_functions);
    g_autofree char *label = function_label(c->profile, row->id);
    ref_add(c->found, row->self.before.weight, "self before %s", label);
    ref_add(c->found, row->self.after.weight, "self after %s", label);
    ref_add(c->found, row->total.before.weight, "total before %s", label);
    ref_add(c->found, row->total.after.weight, "total after %s", label);
  }
}

static void run_property(gconstpointer data)
{
  const Property *property = data;
  guint n_with_results = 0;

  for (guint32 seed = 1; seed <= N_PROFILES; seed++) {
    g_autoptr(OpfProfile) profile = ref_random_profile(seed);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    /* Kept through the next query, which may share its expanded stacks. */
    g_autoptr(OpfFilter) previous = NULL;

    for (guint i = 0; i < N_QUERIES; i++) {
      g_autoptr(OpfQuery) query = ref_random_query(profile, random);
      g_autoptr(GArray) samples = ref_samples(profile, query);
      g_autoptr(GHashTable) found = ref_sums_new(), expected = ref_sums_new(),
                            seen = ref_sums_new();
      OpfFilter *filter = opf_filter_new(profile, query, NULL, NULL);

      g_clear_pointer(&previous, opf_filter_unref);
      previous = filter;
      g_test_message("profile %u, query %u", seed, i);
      property->check(&(Case){profile, query, filter, samples, found, expected, seen, random});
      ref_assert_equal(found, expected);
      n_with_results += g_hash_table_size(found) > 0;
    }
  }
  g_assert_cmpuint(n_with_results, >, N_PROFILES * N_QUERIES / 3);
}

int main(int argc, char **argv)
{
  static const Property properties[] = {
      {"/query/sample-test", check_sample_test},
      {"/query/tree", check_tree},
      {"/query/flame", check_flame},
      {"/query/search", check_search},
      {"/query/costs", check_costs},
      {"/query/costs-by-thread", check_costs_by_thread},
      {"/query/callers", check_callers},
      {"/query/finding", check_finding},
      {"/query/comparison", check_comparison},
  };

  g_test_init(&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(properties); i++)
    g_test_add_data_func(properties[i].path, &properties[i], run_property);
  return g_test_run();
}
