#include "query/account/code-weights.h"

#include "model/own-code.h"
#include "query/account/interpreted.h"
#include "query/account/sites.h"
#include "query/work.h"

struct OpfKindFinder {
  const OpfExpandedStacks *stacks;
  OpfLocationId *sites; /* by row */
  guint8 *interpreters; /* by row, or NULL */
  guint8 *is_unsampled; /* by frame */
};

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

OpfKindFinder *opf_kind_finder_new(const OpfExpandedStacks *stacks)
{
  const OpfProfile *profile = stacks->profile;
  OpfKindFinder finder = {stacks, find_sites(stacks), opf_find_interpreters(stacks),
                          g_new(guint8, profile->n_frames)};

  for (OpfFrameId frame = 0; frame < profile->n_frames; frame++) {
    OpfFunctionId function = profile->locations[profile->frames[frame].location].function;
    finder.is_unsampled[frame] = (profile->functions[function].flags & OPF_FUNCTION_UNSAMPLED) != 0;
  }
  return g_memdup2(&finder, sizeof finder);
}

void opf_kind_finder_free(OpfKindFinder *finder)
{
  g_free(finder->sites);
  g_free(finder->interpreters);
  g_free(finder->is_unsampled);
  g_free(finder);
}

OpfStackKind opf_kind_finder_find(const OpfKindFinder *finder, OpfStackId stack,
                                  OpfAccountPart part)
{
  const OpfExpandedStacks *stacks = finder->stacks;
  guint32 row = opf_expanded_of_stack(stacks, stack);

  return (OpfStackKind){
      finder->sites[row], (guint8)part, finder->interpreters ? finder->interpreters[row] : 0,
      stack != OPF_NONE && finder->is_unsampled[stacks->profile->stacks[stack].frame]};
}

void opf_code_weights_add(OpfCodeWeights *weights, OpfStackKind kind, double weight)
{
  guint32 index = opf_id_map_get(&weights->indexes, opf_stack_kind_key(kind));

  if (index == OPF_NONE) {
    index = (guint32)weights->list.length;
    OPF_COLUMN_PUSH(&weights->list, OpfCodeWeight, (OpfCodeWeight){kind});
    opf_id_map_set(&weights->indexes, opf_stack_kind_key(kind), index);
  }
  ((OpfCodeWeight *)weights->list.data)[index].weight += weight;
}

OpfCodeWeights opf_code_weights_copy(const OpfCodeWeights *weights)
{
  OpfCodeWeights copy = {opf_column_share(&weights->list), opf_id_map_copy(&weights->indexes)};

  opf_column_edit(&copy.list, sizeof(OpfCodeWeight));
  return copy;
}

void opf_code_weights_clear(OpfCodeWeights *weights)
{
  opf_column_clear(&weights->list);
  opf_id_map_clear(&weights->indexes);
}

GArray *opf_code_weights_list(const OpfCodeWeights *weights)
{
  return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(OpfCodeWeight)), weights->list.data,
                             (guint)weights->list.length);
}

static void add_cells(OpfCodeWeights *weights, const OpfFilter *filter,
                      const OpfAccountParts *parts)
{
  g_autoptr(OpfKindFinder) finder = opf_kind_finder_new(filter->stacks);

  for (gsize i = 0; i < filter->n_cells; i++) {
    const OpfCell *cell = &filter->cells[i];
    const OpfCell *ahead = &filter->cells[MIN(i + OPF_PREFETCH_DISTANCE, filter->n_cells - 1)];

    __builtin_prefetch(&finder->sites[opf_expanded_of_stack(filter->stacks, ahead->stack)]);
    opf_code_weights_add(
        weights, opf_kind_finder_find(finder, cell->stack, opf_running_part(parts, cell->stack)),
        cell->cost.weight);
  }
}

OpfStackKind *opf_kinds_of_batch(const OpfBatch *batch, const OpfFilter *filter)
{
  g_autoptr(OpfKindFinder) finder = opf_kind_finder_new(filter->stacks);
  OpfStackKind *kinds = g_new(OpfStackKind, filter->n_cells);

  for (gsize i = 0; i < filter->n_cells; i++)
    kinds[i] = opf_kind_finder_find(finder, filter->cells[i].stack, batch->notes[i].running_part);
  return kinds;
}

static gpointer weights_new(void)
{
  return g_new0(OpfCodeWeights, 1);
}

static void weights_free(gpointer weights)
{
  opf_code_weights_clear(weights);
  g_free(weights);
}

static gboolean add_batch(gpointer weights, const OpfBatch *batch, GError **error)
{
  g_autoptr(OpfFilter) filter = opf_batch_filter(batch, error);
  if (!filter)
    return FALSE;

  g_autofree OpfStackKind *kinds = opf_kinds_of_batch(batch, filter);
  for (gsize i = 0; i < filter->n_cells; i++)
    opf_code_weights_add(weights, kinds[i], filter->cells[i].cost.weight);
  return TRUE;
}

static gboolean add_recent(gpointer settled, const OpfBatch *recent, GError **error)
{
  OpfCodeWeights *weights = recent->data;

  *weights = opf_code_weights_copy(settled);
  return add_batch(weights, recent, error);
}

GArray *opf_code_weights_of_filter(const OpfFilter *filter, const OpfAccountParts *parts,
                                   GCancellable *cancellable, GError **error)
{
  static const OpfRunningQuery adding = {"code", weights_new, weights_free, add_batch, add_recent};
  g_auto(OpfCodeWeights) weights = {0};

  if (!filter->memo)
    add_cells(&weights, filter, parts);
  else if (!opf_running_query_ask(&adding, (OpfAsking){filter, &weights}, cancellable, error))
    return NULL;
  return opf_code_weights_list(&weights);
}
