/* How each function changed in each thread, process, CPU or the like. */
#pragma once

#include "base/id-map.h"
#include "query/compare/functions.h"
#include "query/filter/groups.h"

typedef struct {
  char *name;                /* by which the two sides' groups are matched; NULL for all others */
  const OpfProfile *profile; /* one that has the group, and its id there */
  guint32 id;
  double weight; /* on both sides */
} OpfComparedGroup;

typedef struct {
  OpfSeparation separation;
  GArray *groups;    /* of OpfComparedGroup, the heaviest first */
  GArray *changes;   /* of OpfFunctionChange */
  OpfIdMap index_of; /* by group and function */
} OpfGroupChanges;

/* Threads are separated by name, and runs not at all, as only names and mean runs have a
 * counterpart on the other side. */
OpfSeparation opf_comparable_separation(OpfSeparation separation);

/* `rows` are from opf_compare_function_costs(). Without a separation there are no groups. */
OpfGroupChanges *opf_group_changes_new(const OpfSides *sides, const GArray *rows,
                                       OpfSeparation separation, GCancellable *cancellable,
                                       GError **error);
void opf_group_changes_free(OpfGroupChanges *changes);

/* NULL if the function with this id never ran in the group with this index. */
const OpfFunctionChange *opf_group_changes_find(const OpfGroupChanges *changes, guint group,
                                                guint32 id);
