#include "query/compare/group-changes.h"

#include "base/limits.h"
#include "query/compare/change-test.h"
#include "query/costs/tally.h"

OpfSeparation opf_comparable_separation(OpfSeparation separation)
{
  if (separation == OPF_SEPARATE_RUN)
    return OPF_SEPARATE_NONE;
  return separation == OPF_SEPARATE_THREAD ? OPF_SEPARATE_THREAD_NAME : separation;
}

static void clear_group(gpointer group)
{
  g_free(((OpfComparedGroup *)group)->name);
}

static int compare_weights(gconstpointer a, gconstpointer b)
{
  double first = ((const OpfComparedGroup *)a)->weight;
  double second = ((const OpfComparedGroup *)b)->weight;
  return (first < second) - (first > second);
}

static void join_groups(GArray *joined, OpfGroups *const groups[OPF_N_SIDES])
{
  g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);

  for (guint side = 0; side < OPF_N_SIDES; side++) {
    for (guint32 i = 0; i < groups[side]->n_groups; i++) {
      const OpfGroup *group = &groups[side]->groups[i];
      if (!g_hash_table_contains(indexes, group->name)) {
        OpfComparedGroup fresh = {g_strdup(group->name), groups[side]->filter->profile, group->id};
        g_hash_table_insert(indexes, fresh.name, GUINT_TO_POINTER(joined->len));
        g_array_append_val(joined, fresh);
      }
      guint index = GPOINTER_TO_UINT(g_hash_table_lookup(indexes, group->name));
      g_array_index(joined, OpfComparedGroup, index).weight += group->cost.weight;
    }
  }
  g_array_sort(joined, compare_weights);
  if (joined->len > OPF_MAX_TABLE_COLUMNS) {
    g_array_set_size(joined, OPF_MAX_TABLE_COLUMNS);
    g_array_append_vals(joined, &(OpfComparedGroup){0}, 1);
  }
}

static guint find_group(const GArray *joined, const char *name)
{
  guint index = 0;

  while (index < joined->len - 1 &&
         !g_str_equal(g_array_index(joined, OpfComparedGroup, index).name, name))
    index++;
  return index;
}

static OpfFunctionChange *change_for(OpfGroupChanges *self, guint group, guint32 id)
{
  guint64 key = opf_id_pair(group, id);

  if (opf_id_map_get(&self->index_of, key) == OPF_NONE) {
    opf_id_map_set(&self->index_of, key, self->changes->len);
    g_array_append_vals(self->changes, &(OpfFunctionChange){.id = id}, 1);
  }
  return &g_array_index(self->changes, OpfFunctionChange, opf_id_map_get(&self->index_of, key));
}

static void add_side(OpfGroupChanges *self, const OpfSides *sides, guint side,
                     const OpfGroups *groups, GCancellable *cancellable)
{
  g_autoptr(OpfTally) tally = opf_tally_new(groups->filter->stacks, OPF_BY_FUNCTION);

  for (guint32 i = 0; i < groups->n_groups && !g_cancellable_is_cancelled(cancellable); i++) {
    const OpfGroup *group = &groups->groups[i];
    const GArray *costs = opf_tally_add_up(tally, group->cells, group->n_cells);
    guint index = find_group(self->groups, group->name);

    for (guint k = 0; k < costs->len; k++) {
      const OpfCostRow *cost = &g_array_index(costs, OpfCostRow, k);
      OpfFunctionChange *change = change_for(self, index, opf_sides_id(sides, side, cost->id));
      opf_change_add(&change->self, side, cost->self);
      opf_change_add(&change->total, side,
                     sides->unshared & OPF_UNSHARED_CALLERS ? cost->self : cost->total);
    }
  }
}

static void judge(OpfGroupChanges *self, const OpfSides *sides, const GArray *rows)
{
  OpfChangeTest test = opf_change_test_new(sides);
  g_auto(OpfIdMap) row_of_id = {0};

  for (guint i = 0; i < rows->len; i++)
    opf_id_map_set(&row_of_id, g_array_index(rows, OpfFunctionChange, i).id, i);
  for (guint i = 0; i < self->changes->len; i++) {
    OpfFunctionChange *part = &g_array_index(self->changes, OpfFunctionChange, i);
    guint32 index = opf_id_map_get(&row_of_id, part->id);
    if (index == OPF_NONE)
      continue;
    const OpfFunctionChange *row = &g_array_index(rows, OpfFunctionChange, index);
    part->self.is_real =
        opf_change_follows(part->self, row->self) || opf_change_stands_out(&test, part->self);
    part->total.is_real =
        opf_change_follows(part->total, row->total) || opf_change_stands_out(&test, part->total);
  }
}

OpfGroupChanges *opf_group_changes_new(const OpfSides *sides, const GArray *rows,
                                       OpfSeparation separation, GCancellable *cancellable,
                                       GError **error)
{
  OpfGroupChanges *self = g_new0(OpfGroupChanges, 1);

  self->separation = opf_comparable_separation(separation);
  self->groups = g_array_new(FALSE, FALSE, sizeof(OpfComparedGroup));
  self->changes = g_array_new(FALSE, FALSE, sizeof(OpfFunctionChange));
  g_array_set_clear_func(self->groups, clear_group);
  if (self->separation == OPF_SEPARATE_NONE)
    return self;

  g_autoptr(OpfGroups) before =
      opf_groups_new(sides->filters[OPF_BEFORE], self->separation, cancellable, error);
  g_autoptr(OpfGroups) after =
      before ? opf_groups_new(sides->filters[OPF_AFTER], self->separation, cancellable, error)
             : NULL;
  if (after) {
    join_groups(self->groups, (OpfGroups *[]){before, after});
    add_side(self, sides, OPF_BEFORE, before, cancellable);
    add_side(self, sides, OPF_AFTER, after, cancellable);
    judge(self, sides, rows);
  }
  if (!after || g_cancellable_set_error_if_cancelled(cancellable, error))
    g_clear_pointer(&self, opf_group_changes_free);
  return self;
}

void opf_group_changes_free(OpfGroupChanges *changes)
{
  g_array_unref(changes->groups);
  g_array_unref(changes->changes);
  opf_id_map_clear(&changes->index_of);
  g_free(changes);
}

const OpfFunctionChange *opf_group_changes_find(const OpfGroupChanges *changes, guint group,
                                                guint32 id)
{
  guint32 index = opf_id_map_get(&changes->index_of, opf_id_pair(group, id));
  return index == OPF_NONE ? NULL : &g_array_index(changes->changes, OpfFunctionChange, index);
}
