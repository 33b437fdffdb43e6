/* By total cost the largest change would always be in main(), and by self cost in some helper deep
 * in a library. So each sample is charged to the last call that own code made. */
#include "query/compare/main-change.h"

#include <math.h>

#include "model/own-code.h"

/* A branch is worth naming if the logarithm of its change is so many times that of the whole. */
#define STEEPER 1.2
#define NEARLY_ALL 0.9
/* Waits follow one another in several threads, so each may have only a part of the change. */
#define LEAST_WAIT_PART 0.25

/* What is charged to a function under one own caller, or under none. */
typedef struct {
  guint32 id, caller_id;
  OpfChange change;
  /* The call of the heaviest stack. */
  const OpfProfile *profile;
  OpfLocationId site;
  double site_weight;
} Place;

/* For each expanded stack, the one that its samples are charged to: the innermost own expanded
 * stack if that is the last, else the expanded stack after it. Without own code in the path it is
 * the expanded stack itself. */
static guint32 *charge_stacks(const OpfExpandedStacks *stacks, guint8 *is_own)
{
  guint32 *charged = g_new0(guint32, stacks->n_rows);
  g_autofree guint8 *is_under_own = g_new0(guint8, stacks->n_rows);

  for (guint32 i = 1; i < stacks->n_rows; i++) {
    guint32 parent = stacks->rows[i].parent;
    is_own[i] = opf_function_is_own(stacks->profile, opf_expanded_function(stacks, i));
    is_under_own[i] = is_own[parent] || is_under_own[parent];
    charged[i] = is_own[i] || is_own[parent] || !is_under_own[i] ? i : charged[parent];
  }
  return charged;
}

static void add_side(const OpfSides *sides, guint side, GArray *places, OpfIdMap *index)
{
  const OpfFilter *filter = sides->filters[side];
  const OpfExpandedStacks *stacks = filter->stacks;
  gboolean has_callers = !(sides->unshared & OPF_UNSHARED_CALLERS);
  g_autofree guint8 *is_own = g_new0(guint8, stacks->n_rows);
  g_autofree guint32 *charged = has_callers ? charge_stacks(stacks, is_own) : NULL;

  for (gsize i = 0; i < filter->n_cells; i++) {
    const OpfCell *cell = &filter->cells[i];
    guint32 leaf = opf_expanded_of_stack(stacks, cell->stack);
    guint32 expanded = charged ? charged[leaf] : leaf;
    if (expanded == OPF_ROOT)
      continue;
    guint32 parent = stacks->rows[expanded].parent;
    guint32 caller = !is_own[expanded] && is_own[parent] ? parent : OPF_ROOT;
    Place fresh = {opf_sides_id(sides, side, opf_expanded_function(stacks, expanded)),
                   opf_sides_id(sides, side, opf_expanded_function(stacks, caller))};
    guint64 key = opf_id_pair(fresh.caller_id, fresh.id);

    if (opf_id_map_get(index, key) == OPF_NONE) {
      opf_id_map_set(index, key, places->len);
      g_array_append_val(places, fresh);
    }
    Place *place = &g_array_index(places, Place, opf_id_map_get(index, key));
    opf_change_add(&place->change, side, cell->cost);
    if (!place->profile || cell->cost.weight > place->site_weight) {
      place->profile = filter->profile;
      place->site = stacks->rows[caller].location;
      place->site_weight = cell->cost.weight;
    }
  }
}

/* Marks the rows that own code calls, and returns the change in each row's places together. */
static double *charge_rows(GArray *rows, const GArray *places)
{
  double *amounts = g_new0(double, rows->len);
  g_auto(OpfIdMap) row_of_id = {0};

  for (guint i = 0; i < rows->len; i++)
    opf_id_map_set(&row_of_id, g_array_index(rows, OpfFunctionChange, i).id, i);
  for (guint i = 0; i < places->len; i++) {
    const Place *place = &g_array_index(places, Place, i);
    guint32 index = opf_id_map_get(&row_of_id, place->id);
    if (index == OPF_NONE)
      continue;
    OpfFunctionChange *row = &g_array_index(rows, OpfFunctionChange, index);
    amounts[index] += opf_change_amount(place->change);
    row->is_entry |= place->caller_id != OPF_NONE;
  }
  return amounts;
}

static OpfMainChange from_row(const OpfFunctionChange *row, gboolean by_total)
{
  gboolean calls_others = row->total.before.weight > row->self.before.weight ||
                          row->total.after.weight > row->self.after.weight;
  return (OpfMainChange){row->id, by_total ? row->total : row->self, by_total && calls_others,
                         .caller_id = OPF_NONE};
}

static void name_caller(OpfMainChange *found, const GArray *places)
{
  double most = 0.5;

  for (guint i = 0; i < places->len; i++) {
    const Place *place = &g_array_index(places, Place, i);
    double part = opf_change_amount(place->change) / opf_change_amount(found->change);
    if (place->id != found->id || place->caller_id == OPF_NONE || part < most)
      continue;
    most = part;
    found->caller_id = place->caller_id;
    found->site_profile = place->profile;
    found->site = place->site;
    found->has_other_callers =
        place->change.before.weight + place->change.after.weight <
        NEARLY_ALL * (found->change.before.weight + found->change.after.weight);
  }
}

/* A change may be spread over many small functions. This finds the innermost that has most of it.
 */
static OpfMainChange find_branch(const OpfSides *sides, const GArray *rows)
{
  double before = sides->filters[OPF_BEFORE]->cost.weight;
  double after = sides->filters[OPF_AFTER]->cost.weight;
  OpfMainChange found = OPF_NO_MAIN_CHANGE;
  double lightest = INFINITY;

  for (guint i = 0; i < rows->len; i++) {
    const OpfFunctionChange *row = &g_array_index(rows, OpfFunctionChange, i);
    double weight = row->total.before.weight + row->total.after.weight;
    if (row->id != OPF_NONE && row->total.is_real && weight < lightest &&
        log(row->total.after.weight / row->total.before.weight) / log(after / before) >= STEEPER &&
        opf_change_amount(row->total) / (after - before) >= 0.5) {
      lightest = weight;
      found = from_row(row, TRUE);
    }
  }
  return found;
}

OpfMainChange opf_find_main_change(const OpfSides *sides, GArray *rows, double trend)
{
  g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
  g_auto(OpfIdMap) index = {0};
  OpfMainChange found = OPF_NO_MAIN_CHANGE;
  double largest = 0, largest_real = 0;

  add_side(sides, OPF_BEFORE, places, &index);
  add_side(sides, OPF_AFTER, places, &index);
  g_autofree double *amounts = charge_rows(rows, places);
  for (guint i = 0; i < rows->len; i++) {
    const OpfFunctionChange *row = &g_array_index(rows, OpfFunctionChange, i);
    OpfMainChange candidate = from_row(row, row->is_entry);
    double amount = amounts[i];
    if (amount * trend < 0)
      continue;
    largest = fmax(largest, fabs(amount));
    /* The sentence quotes the row, so most of the row's change must be charged to it. */
    if (candidate.change.is_real && amount / opf_change_amount(candidate.change) >= 0.5 &&
        fabs(amount) > largest_real) {
      largest_real = fabs(amount);
      found = candidate;
    }
  }
  if (found.id == OPF_NONE || largest_real < largest / 2)
    return trend != 0 ? find_branch(sides, rows) : OPF_NO_MAIN_CHANGE;
  name_caller(&found, places);
  return found;
}

static gboolean is_code(const OpfSides *sides, guint32 id)
{
  if (id == OPF_NONE)
    return FALSE;
  const OpfProfile *profile = opf_locate_function(sides->filters[OPF_BEFORE]->profile,
                                                  sides->filters[OPF_AFTER]->profile, &id);
  return opf_function_is_code(profile, id);
}

/* Idle threads, and one that waits for the others to end, wait longer whenever a run is longer.
 * The wait that is the cause has changed by the larger factor. */
OpfMainChange opf_find_main_wait(const OpfSides *sides, const GArray *rows, double elapsed_change)
{
  OpfMainChange found = OPF_NO_MAIN_CHANGE;

  for (guint i = 0; i < rows->len; i++) {
    const OpfFunctionChange *row = &g_array_index(rows, OpfFunctionChange, i);
    if (is_code(sides, row->id) &&
        opf_change_amount(row->self) / elapsed_change >= LEAST_WAIT_PART &&
        fabs(opf_change_strength(row->self)) > fabs(opf_change_strength(found.change))) {
      found = from_row(row, FALSE);
      found.is_wait = TRUE;
    }
  }
  return found;
}
