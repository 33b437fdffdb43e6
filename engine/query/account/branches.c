#include "query/account/branches.h"

#include "model/own-code.h"
#include "query/account/phases.h"
#include "query/filter/rollup.h"
#include "query/live/growing-tree.h"
#include "query/live/running.h"
#include "query/tree/builder.h"
#include "query/work.h"

/* A callee with this share of its caller's total says the same as the caller, but more exactly. */
#define SAME_BRANCH_SHARE 0.8
/* The least share of all weight that makes a branch. */
#define LEAST_BRANCH_SHARE 0.1
/* Known phases stand for the branches if they have this share of all weight together. */
#define LEAST_PHASES_SHARE 0.33
/* No lighter node is ever named. */
#define LEAST_NODE_SHARE (0.9 * SAME_BRANCH_SHARE * LEAST_BRANCH_SHARE)

typedef struct {
  double total;
  double entered; /* the part of that in which it began its phase */
} FunctionSums;

/* All that adds up over several trees. Each phase has the weight for which it is the innermost. */
typedef struct {
  GArray *functions; /* of FunctionSums */
  double phases[OPF_N_PHASES];
} Sums;

static Sums sums_new(void)
{
  return (Sums){g_array_new(FALSE, TRUE, sizeof(FunctionSums))};
}

static void sums_clear(Sums *sums)
{
  g_array_unref(sums->functions);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sums, sums_clear)

/* `totals` is by row, and has only the rows' own weights at first. */
static void add_up(Sums *sums, const OpfExpandedStacks *tree, double *totals)
{
  const OpfProfile *profile = tree->profile;
  g_autofree guint8 *known_phases = g_new0(guint8, profile->n_functions); /* plus one */
  g_autofree guint32 *untils = g_new0(guint32, profile->n_functions);
  g_autofree guint8 *phases = g_new0(guint8, tree->n_rows);

  for (guint32 row = tree->n_rows; row-- > 1;)
    totals[tree->rows[row].parent] += totals[row];
  g_array_set_size(sums->functions, profile->n_functions);
  sums->phases[OPF_PHASE_NONE] += totals[OPF_ROOT];
  for (guint32 row = 1; row < tree->n_rows; row++) {
    OpfFunctionId id = opf_expanded_function(tree, row);
    FunctionSums *function = &g_array_index(sums->functions, FunctionSums, id);
    OpfPhase outer = phases[tree->rows[row].parent];

    if (opf_expanded_is_outermost(tree, row, &untils[id]))
      function->total += totals[row];
    if (known_phases[id] == 0)
      known_phases[id] = (guint8)(opf_function_phase(profile, id) + 1);
    phases[row] = (guint8)(known_phases[id] > 1 ? known_phases[id] - 1U : outer);
    if (phases[row] == outer || !(totals[row] > 0))
      continue;
    sums->phases[phases[row]] += totals[row];
    sums->phases[outer] -= totals[row];
    function->entered += totals[row];
  }
}

typedef struct {
  const OpfProfile *profile;
  const Sums *sums;
  const OpfNode *nodes; /* each after its parent, and siblings by name */
  guint32 n_nodes;
  guint32 *heaviest; /* by node: that child, or OPF_ROOT if it has none */
  GArray *found;
} Branches;

/* How well a node's name tells a reader where the time is; 0 if not at all. */
static int name_quality(const Branches *branches, guint32 node)
{
  const OpfProfile *profile = branches->profile;
  OpfFunctionId function = branches->nodes[node].id;

  if (function == OPF_NONE || !opf_function_is_code(profile, function) ||
      (profile->functions[function].flags & OPF_FUNCTION_UNNAMED))
    return 0;
  return opf_function_is_own(profile, function) ? 2 : 1;
}

/* Follows a branch to where it forks. `named` becomes the last of its best named nodes. */
static guint32 follow(const Branches *branches, guint32 node, guint32 *named)
{
  double least = SAME_BRANCH_SHARE * branches->nodes[node].total;

  *named = node;
  for (guint32 child;
       (child = branches->heaviest[node]) != OPF_ROOT && branches->nodes[child].total >= least;) {
    node = child;
    if (name_quality(branches, node) >= name_quality(branches, *named))
      *named = node;
  }
  return node;
}

static void add_branch(const Branches *branches, guint32 node)
{
  OpfFunctionId function = branches->nodes[node].id;

  if (name_quality(branches, node) == 0)
    return;
  for (guint i = 0; i < branches->found->len; i++)
    if (g_array_index(branches->found, OpfHotCode, i).function == function)
      return;

  double total = g_array_index(branches->sums->functions, FunctionSums, function).total;
  g_array_append_vals(branches->found, &(OpfHotCode){function, total, OPF_NONE}, 1);
}

/* A phase is named by its heaviest function. */
static void add_phases(const Branches *branches)
{
  const Sums *sums = branches->sums;
  double all = branches->nodes[OPF_ROOT].total, most[OPF_N_PHASES] = {0};
  OpfFunctionId heaviest[OPF_N_PHASES] = {0};

  if (sums->phases[OPF_PHASE_NONE] > (1 - LEAST_PHASES_SHARE) * all)
    return;
  for (OpfFunctionId id = 0; id < sums->functions->len; id++) {
    double entered = g_array_index(sums->functions, FunctionSums, id).entered;
    OpfPhase phase = entered > 0 ? opf_function_phase(branches->profile, id) : OPF_PHASE_NONE;

    if (entered > most[phase]) {
      most[phase] = entered;
      heaviest[phase] = id;
    }
  }
  for (OpfPhase phase = OPF_PHASE_NONE + 1; phase < OPF_N_PHASES; phase++)
    if (most[phase] > 0 && sums->phases[phase] >= LEAST_BRANCH_SHARE * all)
      g_array_append_vals(branches->found,
                          &(OpfHotCode){heaviest[phase], sums->phases[phase], OPF_NONE}, 1);
}

static void add_forks(const Branches *branches)
{
  const OpfNode *nodes = branches->nodes;

  for (guint32 node = 1; node < branches->n_nodes; node++) {
    guint32 *heaviest = &branches->heaviest[nodes[node].parent];
    if (*heaviest == OPF_ROOT || nodes[node].total > nodes[*heaviest].total)
      *heaviest = node;
  }

  guint32 trunk, named, fork = follow(branches, OPF_ROOT, &trunk);
  for (guint32 node = fork + 1; node < branches->n_nodes; node++) {
    if (nodes[node].parent == fork && nodes[node].total > 0 &&
        nodes[node].total >= LEAST_BRANCH_SHARE * nodes[OPF_ROOT].total) {
      follow(branches, node, &named);
      add_branch(branches, named);
    }
  }
  if (branches->found->len == 0)
    add_branch(branches, trunk);
}

static GArray *choose(const OpfProfile *profile, const Sums *sums, const GArray *nodes)
{
  g_autofree guint32 *heaviest = g_new0(guint32, nodes->len);
  Branches branches = {profile,    sums,     (const OpfNode *)nodes->data,
                       nodes->len, heaviest, g_array_new(FALSE, FALSE, sizeof(OpfHotCode))};

  add_phases(&branches);
  if (branches.found->len == 0)
    add_forks(&branches);
  return branches.found;
}

typedef struct {
  const OpfBranchWeights *weights;
  OpfTreeView view;
  GArray *found;
} Search;

static gboolean counts(const Search *search, OpfStackKind kind)
{
  return kind.site != OPF_NONE && kind.interpreter == 0 &&
         !(search->weights->without_kernel && kind.part == OPF_ACCOUNT_KERNEL);
}

static GArray *list_wide_rows(const OpfExpandedStacks *tree, const double *totals)
{
  GArray *nodes = g_array_new(FALSE, FALSE, sizeof(OpfNode));
  g_autofree guint32 *node_of_row = g_new0(guint32, tree->n_rows);

  opf_append_node(nodes, OPF_NONE, OPF_NODE_ROOT, OPF_NONE, (OpfCost){totals[OPF_ROOT]});
  for (guint32 row = 1; row < tree->n_rows;) {
    if (totals[row] < LEAST_NODE_SHARE * totals[OPF_ROOT]) {
      row = tree->rows[row].end;
      continue;
    }
    node_of_row[row] =
        opf_append_node(nodes, node_of_row[tree->rows[row].parent], OPF_NODE_FUNCTION,
                        opf_expanded_function(tree, row), (OpfCost){totals[row]});
    row++;
  }
  return nodes;
}

static void search_all_stacks(Search *search, GCancellable *cancellable, GError **error)
{
  const OpfFilter *filter = search->weights->filter;
  const OpfRunAccount *account = search->weights->account;
  g_autoptr(OpfExpandedStacks) stacks =
      opf_expanded_stacks_get(filter->profile, search->view.query, cancellable, error);
  const OpfMergedStacks *merged =
      stacks ? opf_expanded_stacks_merged(stacks, cancellable, error) : NULL;
  if (!merged)
    return;

  const OpfExpandedStacks *tree = &merged->stacks;
  g_autoptr(OpfKindFinder) finder = opf_kind_finder_new(stacks);
  g_autofree double *totals = OPF_NEW0_LARGE(double, tree->n_rows);
  gboolean is_explained = search->weights->is_explained;
  gsize length = is_explained ? (gsize)filter->profile->n_stacks + 1 : filter->n_cells;
  for (gsize i = 0; i < length; i++) {
    OpfStackId stack = is_explained ? (OpfStackId)(i - 1) : filter->cells[i].stack;
    double weight = is_explained ? account->explained_running[i] : filter->cells[i].cost.weight;

    if (weight != 0 && counts(search, opf_kind_finder_find(
                                          finder, stack, opf_running_part(account->parts, stack))))
      totals[opf_expanded_of_stack(tree, stack)] += weight;
  }

  g_auto(Sums) sums = sums_new();
  add_up(&sums, tree, totals);
  g_autoptr(GArray) nodes = list_wide_rows(tree, totals);
  search->found = choose(filter->profile, &sums, nodes);
}

/* What a live filter keeps. */
typedef struct {
  Sums sums;
  OpfGrowingTree *tree;
} Settled;

static gpointer settled_new(void)
{
  return g_memdup2(&(Settled){sums_new(), opf_growing_tree_new()}, sizeof(Settled));
}

static void settled_free(gpointer data)
{
  g_autofree Settled *settled = data;

  sums_clear(&settled->sums);
  opf_growing_tree_free(settled->tree);
}

/* Returns the cells that count. */
static GArray *add_batch(Sums *sums, const OpfBatch *batch, GError **error)
{
  const Search *search = batch->data;
  g_autoptr(OpfFilter) filter =
      opf_filter_new_of_cells(batch->profile, search->view.query, batch->cells, error);
  if (!filter)
    return NULL;

  g_autofree OpfStackKind *kinds = opf_kinds_of_batch(batch, filter);
  g_autofree double *totals = g_new0(double, filter->stacks->n_rows);
  GArray *counted = g_array_new(FALSE, FALSE, sizeof(OpfGroupCell));
  for (gsize i = 0; i < filter->n_cells; i++) {
    const OpfCell *cell = &g_array_index(batch->cells, OpfCell, i);
    double weight = !search->weights->is_explained      ? cell->cost.weight
                    : cell->state == OPF_THREAD_RUNNING ? batch->notes[i].explained
                                                        : 0;

    if (weight != 0 && counts(search, kinds[i])) {
      totals[opf_expanded_of_stack(filter->stacks, filter->cells[i].stack)] += weight;
      g_array_append_vals(
          counted, &(OpfGroupCell){{cell->stack, OPF_THREAD_RUNNING, {weight}}, OPF_NONE}, 1);
    }
  }
  add_up(sums, filter->stacks, totals);
  return counted;
}

static gboolean settle(gpointer data, const OpfBatch *batch, GError **error)
{
  Settled *settled = data;
  g_autoptr(GArray) cells = add_batch(&settled->sums, batch, error);

  return cells &&
         opf_growing_tree_add(settled->tree, &((const Search *)batch->data)->view, cells, error);
}

static gboolean answer(gpointer data, const OpfBatch *recent, GError **error)
{
  const Settled *settled = data;
  Search *search = recent->data;
  g_auto(Sums) sums = settled->sums;

  sums.functions = g_array_copy(sums.functions);
  g_autoptr(GArray) cells = add_batch(&sums, recent, error);
  g_autoptr(GArray) nodes =
      cells ? opf_growing_tree_nodes(settled->tree, &search->view, cells, error) : NULL;
  search->found = nodes ? choose(search->view.profile, &sums, nodes) : NULL;
  return nodes != NULL;
}

GArray *opf_big_branches(const OpfBranchWeights *weights, guint limit, GCancellable *cancellable,
                         GError **error)
{
  static const OpfRunningQuery searching = {"branches", settled_new, settled_free,
                                            settle,     answer,      .needs_whole_stacks = TRUE};
  const OpfFilter *filter = weights->is_explained ? weights->account->filter : weights->filter;
  g_autoptr(OpfQuery) query = opf_query_without_late_mark(filter->query, filter->profile);
  Search search = {weights, {filter->profile, query, LEAST_NODE_SHARE}};
  guint32 subject = query->transforms->len << 1 | (weights->without_kernel != FALSE);

  if (filter->memo)
    opf_running_query_ask(&searching, (OpfAsking){filter, &search, subject, weights->is_explained},
                          cancellable, error);
  else
    search_all_stacks(&search, cancellable, error);
  return search.found ? opf_keep_heaviest_code(search.found, limit) : NULL;
}
