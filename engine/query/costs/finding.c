#include "query/costs/finding.h"

#include "model/own-code.h"
#include "query/filter/groups.h"
#include "query/names.h"

/* With less of the weight than this, own code is not what the profile is about. */
#define LEAST_OWN_SHARE 0.05

typedef struct {
  OpfLocationId location;
  double weight;
  double charged; /* to all locations together */
} Hottest;

/* `charges` says which location pays for each expanded stack. Adds up the locations that share a
 * key, and returns the heaviest. */
static Hottest find_hottest(const OpfFilter *filter, const OpfLocationId *charges,
                            const guint32 *keys, guint32 n_keys)
{
  g_autofree double *sums = g_new0(double, n_keys);
  Hottest hottest = {OPF_NONE};

  for (gsize i = 0; i < filter->n_cells; i++) {
    OpfLocationId location = charges[opf_expanded_of_stack(filter->stacks, filter->cells[i].stack)];
    if (location == OPF_NONE)
      continue;
    double sum = sums[keys[location]] += filter->cells[i].cost.weight;
    hottest.charged += filter->cells[i].cost.weight;
    if (sum > hottest.weight)
      hottest = (Hottest){location, sum, hottest.charged};
  }
  return hottest;
}

static Hottest hottest_own_line(const OpfFilter *filter)
{
  g_autofree OpfLocationId *charges = opf_nearest_own_lines(filter->stacks);
  g_autofree OpfLocationId *keys = opf_line_keys(filter->profile);
  g_auto(OpfIdMap) firsts = {0};

  /* A macro may define several functions on one line, and each has only its own part of it. */
  for (OpfLocationId id = 0; id < filter->profile->n_locations; id++) {
    guint64 key = opf_id_pair(keys[id], filter->profile->locations[id].function);
    if (opf_id_map_get(&firsts, key) == OPF_NONE)
      opf_id_map_set(&firsts, key, id);
    keys[id] = opf_id_map_get(&firsts, key);
  }
  return find_hottest(filter, charges, keys, filter->profile->n_locations);
}

static Hottest hottest_function(const OpfFilter *filter, gboolean own_only)
{
  const OpfProfile *profile = filter->profile;
  const OpfExpandedStacks *stacks = filter->stacks;
  g_autofree OpfLocationId *charges = g_new(OpfLocationId, stacks->n_rows);
  g_autofree OpfFunctionId *keys = g_new(OpfFunctionId, profile->n_locations);

  for (OpfLocationId id = 0; id < profile->n_locations; id++)
    keys[id] = profile->locations[id].function;
  charges[OPF_ROOT] = OPF_NONE;
  for (guint32 i = 1; i < stacks->n_rows; i++) {
    const OpfExpandedStack *expanded = &stacks->rows[i];
    charges[i] = !own_only || opf_function_is_own(profile, keys[expanded->location])
                     ? expanded->location
                     : charges[expanded->parent];
  }
  return find_hottest(filter, charges, keys, profile->n_functions);
}

static OpfFinding find_hottest_code(const OpfFilter *filter)
{
  double least = LEAST_OWN_SHARE * filter->cost.weight;
  OpfFindingKind kind = OPF_FINDING_OWN_LINE;
  Hottest hottest = hottest_own_line(filter);

  if (hottest.location == OPF_NONE || hottest.charged < least) {
    kind = OPF_FINDING_OWN_FUNCTION;
    hottest = hottest_function(filter, TRUE);
  }
  if (hottest.location == OPF_NONE || hottest.charged < least) {
    kind = OPF_FINDING_FUNCTION;
    hottest = hottest_function(filter, FALSE);
  }

  OpfFinding finding = {.kind = OPF_FINDING_NONE,
                        .function = OPF_NONE,
                        .file = OPF_NONE,
                        .location = OPF_NONE,
                        .thread = OPF_NONE};
  if (hottest.location == OPF_NONE)
    return finding;

  const OpfLocation *location = &filter->profile->locations[hottest.location];
  finding.kind = kind;
  finding.weight = hottest.weight;
  finding.function = location->function;
  if (kind == OPF_FINDING_OWN_LINE) {
    finding.location = hottest.location;
    finding.file = location->file;
    finding.line = location->line;
  }
  return finding;
}

static gboolean find_heaviest_thread(const OpfFilter *filter, OpfFinding *finding,
                                     GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfGroups) threads = opf_groups_new(filter, OPF_SEPARATE_THREAD, cancellable, error);
  if (!threads)
    return FALSE;

  const OpfGroup *heaviest = threads->groups;
  for (guint32 i = 1; i < threads->n_groups; i++)
    if (threads->groups[i].cost.weight > heaviest->cost.weight)
      heaviest = &threads->groups[i];
  if (heaviest->id != OPF_NONE) {
    finding->kind = OPF_FINDING_THREAD;
    finding->weight = heaviest->cost.weight;
    finding->thread = heaviest->id;
  }
  return TRUE;
}

OpfFinding *opf_finding_new(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  if (g_cancellable_set_error_if_cancelled(cancellable, error))
    return NULL;

  OpfFinding finding = find_hottest_code(filter);
  if (finding.kind == OPF_FINDING_NONE && filter->n_cells > 0 &&
      !find_heaviest_thread(filter, &finding, cancellable, error))
    return NULL;
  return g_memdup2(&finding, sizeof finding);
}

void opf_finding_free(OpfFinding *finding)
{
  g_free(finding);
}
