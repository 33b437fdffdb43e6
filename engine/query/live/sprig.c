#include "query/live/sprig.h"

#include "base/limits.h"
#include "query/tree/builder.h"

/* The twig that an expanded stack led to, and the group's twig that it lies under. */
typedef struct {
  guint32 twig, top;
} Trail;

typedef struct {
  OpfSprig *sprig;
  const OpfExpandedStacks *stacks;
  OpfIdMap children; /* all but each twig's first */
  Trail *trails;     /* by expanded stack */
  OpfColumn path;    /* of guint32 */
} Grower;

static guint32 find_child(Grower *grower, guint32 parent, OpfNodeKey key, gboolean is_inlined)
{
  OpfSprig *sprig = grower->sprig;
  guint32 first = opf_sprig_twig(sprig, parent)->first_child;
  guint64 wanted = opf_child_key(parent, key);
  guint32 child = first == OPF_ROOT ? OPF_NONE
                  : opf_child_key(parent, opf_sprig_twig(sprig, first)->key) == wanted
                      ? first
                      : opf_id_map_get(&grower->children, wanted);

  if (child != OPF_NONE) {
    opf_sprig_twig(sprig, child)->is_inlined &= is_inlined;
    return child;
  }
  child = (guint32)sprig->twigs.length;
  OPF_COLUMN_PUSH(&sprig->twigs, OpfTwig,
                  ((OpfTwig){.parent = parent, .key = key, .is_inlined = is_inlined}));
  if (first == OPF_ROOT) {
    opf_sprig_twig(sprig, parent)->first_child = child;
  } else {
    opf_sprig_twig(sprig, child)->next_sibling = opf_sprig_twig(sprig, first)->next_sibling;
    opf_sprig_twig(sprig, first)->next_sibling = child;
    opf_id_map_set(&grower->children, wanted, child);
  }
  return child;
}

static guint32 step_to_function(Grower *grower, guint32 twig, guint32 row)
{
  const OpfExpandedStacks *stacks = grower->stacks;
  const OpfLocation *location = &stacks->profile->locations[stacks->rows[row].location];

  return find_child(grower, twig, (OpfNodeKey){OPF_NODE_FUNCTION, location->function},
                    location->inlined_into != OPF_NONE);
}

static guint32 step_to_wait(Grower *grower, guint32 twig, guint32 row, OpfThreadState state)
{
  return state == OPF_THREAD_RUNNING || opf_expanded_is_wait(grower->stacks, row)
             ? twig
             : find_child(grower, twig, (OpfNodeKey){OPF_NODE_WAIT, state}, FALSE);
}

static guint32 follow_from_root(Grower *grower, guint32 top, guint32 last, OpfThreadState state)
{
  Trail *trails = grower->trails;
  guint32 row = last;

  for (; row != OPF_ROOT && (trails[row].twig == OPF_ROOT || trails[row].top != top);
       row = grower->stacks->rows[row].parent)
    OPF_COLUMN_PUSH(&grower->path, guint32, row);

  guint32 twig = row == OPF_ROOT ? top : trails[row].twig;
  while (grower->path.length > 0) {
    row = ((const guint32 *)grower->path.data)[--grower->path.length];
    twig = step_to_function(grower, twig, row);
    trails[row] = (Trail){twig, top};
  }
  return step_to_wait(grower, twig, last, state);
}

static guint32 follow_from_leaf(Grower *grower, guint32 top, guint32 row, OpfThreadState state)
{
  guint32 twig = step_to_wait(grower, top, row, state);
  guint depth = (top != OPF_ROOT ? 1 : 0) + (twig != top ? 1 : 0);

  for (; row != OPF_ROOT && depth < OPF_MAX_LIVE_INVERTED_DEPTH; depth++) {
    twig = step_to_function(grower, twig, row);
    row = grower->stacks->rows[row].parent;
  }
  return twig;
}

gboolean opf_sprig_init(OpfSprig *sprig, const OpfTreeView *view, const OpfGroupCell *cells,
                        guint length, GError **error)
{
  g_autoptr(OpfFilter) filter =
      opf_filter_new_of_group_cells(view->profile, view->query, cells, length, error);
  if (!filter)
    return FALSE;

  g_autofree Trail *trails = g_new0(Trail, filter->stacks->n_rows);
  Grower grower = {sprig, filter->stacks, .trails = trails};
  gsize room = (gsize)filter->stacks->n_rows * OPF_N_THREAD_STATES + OPF_MAX_LIVE_ADDED_NODES / 2;

  sprig->ends = g_new(guint32, length);
  OPF_COLUMN_PUSH(&sprig->twigs, OpfTwig, (OpfTwig){0});
  for (guint i = 0; i < length && sprig->twigs.length <= room; i++) {
    const OpfCell *cell = &filter->cells[i];
    guint32 top = view->separation == OPF_SEPARATE_NONE
                      ? OPF_ROOT
                      : find_child(&grower, OPF_ROOT,
                                   (OpfNodeKey){OPF_NODE_GROUP, cells[i].group + 1}, FALSE);

    sprig->ends[i] = (view->inverted ? follow_from_leaf : follow_from_root)(
        &grower, top, opf_expanded_of_stack(filter->stacks, cell->stack), cell->state);
    opf_sprig_twig(sprig, sprig->ends[i])->self += cell->cost.weight;
    opf_cost_add(&opf_sprig_twig(sprig, sprig->ends[i])->total, cell->cost);
  }
  for (guint32 i = (guint32)sprig->twigs.length; i-- > 1;) {
    const OpfTwig *twig = opf_sprig_twig(sprig, i);
    opf_cost_add(&opf_sprig_twig(sprig, twig->parent)->total, twig->total);
  }
  opf_id_map_clear(&grower.children);
  opf_column_clear(&grower.path);
  return sprig->twigs.length <= room || opf_fail_as_overgrown(error);
}

void opf_sprig_clear(OpfSprig *sprig)
{
  opf_column_clear(&sprig->twigs);
  g_free(sprig->ends);
}
