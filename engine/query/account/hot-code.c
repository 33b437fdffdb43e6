#include "query/account/hot-code.h"

#include "model/own-code.h"
#include "query/account/ballot.h"
#include "query/account/phases.h"
#include "query/account/sites.h"
#include "query/filter/expander.h"
#include "query/work.h"

/* A callee with this share of its caller's total says the same as the caller, but more exactly. */
#define SAME_BRANCH_SHARE 0.8
/* The least share of all weight that makes a branch. */
#define LEAST_BRANCH_SHARE 0.1
/* Known phases stand for the branches if they have this share of all weight together. */
#define LEAST_PHASES_SHARE 0.33

static int compare_hot_code(gconstpointer a, gconstpointer b)
{
  const OpfHotCode *first = a, *second = b;
  return (first->weight < second->weight) - (first->weight > second->weight);
}

static GArray *keep_heaviest(GArray *found, guint limit)
{
  g_array_sort(found, compare_hot_code);
  return g_array_set_size(found, MIN(found->len, limit));
}

/* By row: its innermost location that is code, or OPF_NONE. The caller frees. */
static OpfLocationId *find_innermost_code(const OpfExpandedStacks *stacks)
{
  const OpfProfile *profile = stacks->profile;
  g_autofree guint8 *is_code = g_new(guint8, profile->n_locations);
  OpfLocationId *innermost = OPF_NEW_LARGE(OpfLocationId, stacks->n_rows);

  for (OpfLocationId id = 0; id < profile->n_locations; id++)
    is_code[id] = opf_function_is_code(profile, profile->locations[id].function) != FALSE;
  innermost[OPF_ROOT] = OPF_NONE;
  for (guint32 i = 1; i < stacks->n_rows; i++) {
    const OpfExpandedStack *row = &stacks->rows[i];
    innermost[i] = is_code[row->location] ? row->location : innermost[row->parent];
  }
  return innermost;
}

/* By row: the location that its samples count for, or OPF_NONE. The caller frees. */
static OpfLocationId *find_sites(const OpfExpandedStacks *stacks)
{
  g_autofree OpfLocationId *own = opf_own_sites(stacks);
  OpfLocationId *sites = find_innermost_code(stacks);

  for (guint32 i = 0; i < stacks->n_rows; i++)
    sites[i] = own[i] != OPF_NONE ? own[i] : sites[i];
  return sites;
}

/* The row of a stack a little after stack `i`, whose data is worth fetching now. */
static guint32 row_ahead(const OpfExpandedStacks *stacks, gsize i)
{
  guint32 row = stacks->by_stack[MIN(i + OPF_PREFETCH_DISTANCE, stacks->profile->n_stacks)];
  return row == OPF_NONE ? OPF_ROOT : row;
}

GArray *opf_hot_functions(const OpfExpandedStacks *stacks, const double *weights, guint limit)
{
  const OpfProfile *profile = stacks->profile;
  g_autofree OpfLocationId *sites = find_sites(stacks);
  g_autofree double *by_location = g_new0(double, profile->n_locations);
  g_autofree double *by_function = g_new0(double, profile->n_functions);
  g_autoptr(OpfBallot) lines = opf_ballot_new();
  GArray *found = g_array_new(FALSE, FALSE, sizeof(OpfHotCode));

  for (gsize i = 0; i <= profile->n_stacks; i++) {
    guint32 row = stacks->by_stack[i];
    __builtin_prefetch(&sites[row_ahead(stacks, i)]);
    if (weights[i] != 0 && row != OPF_NONE && sites[row] != OPF_NONE)
      by_location[sites[row]] += weights[i];
  }
  for (OpfLocationId id = 0; id < profile->n_locations; id++) {
    const OpfLocation *location = &profile->locations[id];
    by_function[location->function] += by_location[id];
    if (by_location[id] > 0 && opf_location_is_own_line(profile, location))
      opf_ballot_add(lines, location->function, id, by_location[id]);
  }
  for (OpfFunctionId function = 0; function < profile->n_functions; function++) {
    OpfWinner line = opf_ballot_winner(lines, function);
    OpfHotCode code = {function, by_function[function], line.candidate, line.weight};
    if (code.weight > 0)
      g_array_append_val(found, code);
  }
  return keep_heaviest(found, limit);
}

typedef struct {
  const OpfExpandedStacks *tree;
  const double *totals; /* by row */
} Branches;

static guint32 heaviest_child(const Branches *branches, guint32 row)
{
  const OpfExpandedStack *rows = branches->tree->rows;
  guint32 heaviest = OPF_NONE;

  for (guint32 child = row + 1; child < rows[row].end; child = rows[child].end)
    if (heaviest == OPF_NONE || branches->totals[child] > branches->totals[heaviest])
      heaviest = child;
  return heaviest;
}

/* How well a row's name tells a reader where the time is; 0 if not at all. */
static int name_quality(const Branches *branches, guint32 row)
{
  const OpfProfile *profile = branches->tree->profile;
  OpfFunctionId function = opf_expanded_function(branches->tree, row);

  if (function == OPF_NONE || !opf_function_is_code(profile, function) ||
      (profile->functions[function].flags & OPF_FUNCTION_UNNAMED))
    return 0;
  return opf_function_is_own(profile, function) ? 2 : 1;
}

/* Follows a branch to where it forks. `named` becomes the last of its best named rows. */
static guint32 follow(const Branches *branches, guint32 row, guint32 *named)
{
  double least = SAME_BRANCH_SHARE * branches->totals[row];

  *named = row;
  for (guint32 child;
       (child = heaviest_child(branches, row)) != OPF_NONE && branches->totals[child] >= least;) {
    row = child;
    if (name_quality(branches, row) >= name_quality(branches, *named))
      *named = row;
  }
  return row;
}

static void add_branch(const Branches *branches, guint32 row, GArray *found)
{
  const OpfExpandedStacks *tree = branches->tree;
  OpfHotCode code = {opf_expanded_function(tree, row), .line = OPF_NONE};

  for (guint i = 0; i < found->len; i++)
    if (g_array_index(found, OpfHotCode, i).function == code.function)
      return;
  for (guint32 i = 1; i < tree->n_rows;) {
    gboolean is_it = opf_expanded_function(tree, i) == code.function;
    code.weight += is_it ? branches->totals[i] : 0;
    i = is_it ? tree->rows[i].end : i + 1;
  }
  g_array_append_val(found, code);
}

/* Each phase has the weight for which it is the innermost one, and its heaviest function. */
static void add_phases(const Branches *branches, GArray *found)
{
  const OpfExpandedStacks *tree = branches->tree;
  const OpfProfile *profile = tree->profile;
  g_autofree guint8 *by_function = g_new(guint8, profile->n_functions);
  g_autofree guint8 *by_row = g_new0(guint8, tree->n_rows);
  g_autoptr(OpfBallot) functions = opf_ballot_new();
  double weights[OPF_N_PHASES] = {branches->totals[OPF_ROOT]};

  for (OpfFunctionId function = 0; function < profile->n_functions; function++)
    by_function[function] = opf_function_phase(profile, function);
  for (guint32 row = 1; row < tree->n_rows; row++) {
    OpfFunctionId function = opf_expanded_function(tree, row);
    OpfPhase outer = by_row[tree->rows[row].parent];

    by_row[row] = by_function[function] ? by_function[function] : outer;
    if (by_row[row] == outer || !(branches->totals[row] > 0))
      continue;
    weights[by_row[row]] += branches->totals[row];
    weights[outer] -= branches->totals[row];
    opf_ballot_add(functions, by_row[row], function, branches->totals[row]);
  }
  if (weights[OPF_PHASE_NONE] > (1 - LEAST_PHASES_SHARE) * branches->totals[OPF_ROOT])
    return;
  for (OpfPhase phase = OPF_PHASE_NONE + 1; phase < OPF_N_PHASES; phase++) {
    OpfHotCode code = {opf_ballot_winner(functions, phase).candidate, weights[phase], OPF_NONE};
    if (code.function != OPF_NONE && code.weight >= LEAST_BRANCH_SHARE * branches->totals[OPF_ROOT])
      g_array_append_val(found, code);
  }
}

GArray *opf_big_branches(const OpfExpandedStacks *stacks, const double *weights, guint limit,
                         GCancellable *cancellable, GError **error)
{
  const OpfMergedStacks *merged = opf_expanded_stacks_merged(stacks, cancellable, error);
  if (!merged)
    return NULL;

  const OpfExpandedStacks *tree = &merged->stacks;
  g_autofree double *totals = OPF_NEW0_LARGE(double, tree->n_rows);
  g_autofree OpfLocationId *code = find_innermost_code(tree);
  for (gsize i = 0; i <= stacks->profile->n_stacks; i++) {
    guint32 row = tree->by_stack[i];
    __builtin_prefetch(&code[row_ahead(tree, i)]);
    __builtin_prefetch(&totals[row_ahead(tree, i)], 1);
    if (weights[i] != 0 && row != OPF_NONE && code[row] != OPF_NONE)
      totals[row] += weights[i];
  }
  for (guint32 row = tree->n_rows; row-- > 1;)
    totals[tree->rows[row].parent] += totals[row];

  const Branches branches = {tree, totals};
  GArray *found = g_array_new(FALSE, FALSE, sizeof(OpfHotCode));
  add_phases(&branches, found);
  if (found->len > 0)
    return keep_heaviest(found, limit);

  guint32 trunk, named, fork = follow(&branches, OPF_ROOT, &trunk);
  for (guint32 child = fork + 1; child < tree->rows[fork].end; child = tree->rows[child].end) {
    if (!(totals[child] > 0 && totals[child] >= LEAST_BRANCH_SHARE * totals[OPF_ROOT]))
      continue;
    follow(&branches, child, &named);
    if (name_quality(&branches, named) > 0)
      add_branch(&branches, named, found);
  }
  if (found->len == 0 && name_quality(&branches, trunk) > 0)
    add_branch(&branches, trunk, found);
  return keep_heaviest(found, limit);
}
