#include "query/costs/tally.h"

#include "query/filter/rollup.h"
#include "query/names.h"

typedef struct {
  guint32 id_plus_one; /* 0 until the key is first met */
  guint32 round;       /* in which the two below were set */
  guint32 row;
  guint32 until;
} Slot;

struct OpfTally {
  const OpfExpandedStacks *stacks;
  OpfCostKey key;
  guint32 *location_keys;
  Slot *slots; /* by key */
  guint32 round;
  OpfRollup *rollup;
  GArray *rows;
};

static guint32 *location_keys(const OpfProfile *profile, OpfCostKey key)
{
  if (key == OPF_BY_LINE)
    return opf_line_keys(profile);

  guint32 *keys = g_new(guint32, profile->n_locations);
  for (OpfLocationId id = 0; id < profile->n_locations; id++) {
    OpfFunctionId function = profile->locations[id].function;
    keys[id] = key == OPF_BY_FUNCTION ? function : profile->functions[function].module;
  }
  return keys;
}

OpfTally *opf_tally_new(const OpfExpandedStacks *stacks, OpfCostKey key)
{
  const OpfProfile *profile = stacks->profile;
  OpfTally *tally = g_new0(OpfTally, 1);

  tally->stacks = stacks;
  tally->key = key;
  tally->location_keys = location_keys(profile, key);
  tally->slots = g_new0(Slot, key == OPF_BY_FUNCTION ? profile->n_functions
                              : key == OPF_BY_MODULE ? profile->n_modules
                                                     : profile->n_locations);
  tally->rollup = opf_rollup_new_empty(stacks);
  tally->rows = g_array_new(FALSE, FALSE, sizeof(OpfCostRow));
  return tally;
}

void opf_tally_free(OpfTally *tally)
{
  g_free(tally->location_keys);
  g_free(tally->slots);
  opf_rollup_free(tally->rollup);
  g_array_unref(tally->rows);
  g_free(tally);
}

static Slot *slot_for(OpfTally *tally, OpfLocationId location)
{
  guint32 key = tally->location_keys[location];
  Slot *slot = &tally->slots[key];

  if (slot->round != tally->round) {
    if (slot->id_plus_one == 0)
      slot->id_plus_one = (tally->key == OPF_BY_LINE ? location : key) + 1;
    *slot = (Slot){slot->id_plus_one, tally->round, tally->rows->len, 0};
    OpfCostRow row = {.id = slot->id_plus_one - 1};
    g_array_append_val(tally->rows, row);
  }
  return slot;
}

const GArray *opf_tally_add_up(OpfTally *tally, const OpfCell *cells, gsize n_cells)
{
  const OpfRollup *rollup = tally->rollup;

  opf_rollup_fill(tally->rollup, tally->stacks, cells, n_cells);
  tally->round++;
  g_array_set_size(tally->rows, 0);
  for (guint32 expanded = OPF_ROOT; (expanded = opf_rollup_next(rollup, expanded)) != OPF_NONE;) {
    Slot *slot = slot_for(tally, tally->stacks->rows[expanded].location);
    OpfCostRow *row = &g_array_index(tally->rows, OpfCostRow, slot->row);

    opf_cost_add(&row->self, rollup->self[expanded]);
    if (opf_expanded_is_outermost(tally->stacks, expanded, &slot->until))
      opf_cost_add(&row->total, rollup->total[expanded]);
  }

  OpfCostRow frameless = {OPF_NONE, rollup->self[OPF_ROOT], rollup->self[OPF_ROOT]};
  if (frameless.self.samples != 0 || frameless.self.weight != 0)
    g_array_append_val(tally->rows, frameless);
  return tally->rows;
}
