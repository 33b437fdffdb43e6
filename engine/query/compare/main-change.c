/* Names the place that changed most. By total cost that would always be main(), and by self cost
 * some helper deep in a library, so each sample goes to the last call that own code made. */
#include "config.h"

#include "query/compare/parts.h"

#include <glib/gi18n.h>
#include <math.h>

#include "base/text.h"
#include "model/own-code.h"
#include "present/messages/amounts.h"
#include "query/names.h"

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

static void add_side(const OpfComparison *comparison, const OpfFilter *side, GArray *places,
                     OpfIdMap *index)
{
  const OpfExpandedStacks *stacks = side->stacks;
  g_autofree guint8 *is_own = g_new0(guint8, stacks->n_rows);
  g_autofree guint32 *charged = charge_stacks(stacks, is_own);

  for (gsize i = 0; i < side->n_cells; i++) {
    const OpfCell *cell = &side->cells[i];
    guint32 expanded = charged[opf_expanded_of_stack(stacks, cell->stack)];
    if (expanded == OPF_ROOT)
      continue;
    guint32 parent = stacks->rows[expanded].parent;
    guint32 caller = !is_own[expanded] && is_own[parent] ? parent : OPF_ROOT;
    Place fresh = {opf_comparison_id(comparison, side, opf_expanded_function(stacks, expanded)),
                   opf_comparison_id(comparison, side, opf_expanded_function(stacks, caller))};
    guint64 key = opf_id_pair(fresh.caller_id, fresh.id);

    if (opf_id_map_get(index, key) == OPF_NONE) {
      opf_id_map_set(index, key, places->len);
      g_array_append_val(places, fresh);
    }
    Place *place = &g_array_index(places, Place, opf_id_map_get(index, key));
    opf_change_add(&place->change, comparison, side, cell->cost);
    if (!place->profile || cell->cost.weight > place->site_weight) {
      place->profile = side->profile;
      place->site = stacks->rows[caller].location;
      place->site_weight = cell->cost.weight;
    }
  }
}

static char *name_of(const OpfComparison *comparison, guint32 id)
{
  const OpfProfile *profile = opf_comparison_function(comparison, &id);
  return opf_display_name(profile->functions[id].name);
}

static char *describe_place(const OpfComparison *comparison, const Place *place)
{
  g_autofree char *name = name_of(comparison, place->id);
  if (place->caller_id == OPF_NONE)
    return g_steal_pointer(&name);

  g_autofree char *caller = name_of(comparison, place->caller_id);
  g_autofree char *line = opf_location_label(place->profile, place->site);
  /* Translators: a function, the function that calls it, and a file and line. */
  g_autofree char *text = line ? g_strdup_printf(_("%s, called from %s at %s"), name, caller, line)
                               : g_strdup_printf(_("%s, called from %s"), name, caller);
  return opf_text_plain(text);
}

static char *say(const OpfComparison *comparison, const Place *place)
{
  g_autofree char *where = describe_place(comparison, place);
  g_autofree char *before = opf_format_weight(place->change.before.weight, comparison->after->unit);
  g_autofree char *after = opf_format_weight(place->change.after.weight, comparison->after->unit);

  return g_strdup_printf(opf_change_amount(place->change) < 0
                             ? _("The largest gain is in %s: %s to %s")
                             : _("The largest loss is in %s: %s to %s"),
                         where, before, after);
}

OpfMainChange opf_find_main_change(const OpfComparison *comparison)
{
  g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
  g_auto(OpfIdMap) index = {0};
  /* When the whole has changed, the place should explain that and not go against it. */
  double trend = opf_change_strength(opf_whole_change(comparison));
  const Place *largest = NULL;

  add_side(comparison, comparison->before, places, &index);
  add_side(comparison, comparison->after, places, &index);
  for (guint i = 0; i < places->len; i++) {
    const Place *place = &g_array_index(places, Place, i);
    double amount = opf_change_amount(place->change);
    if (!opf_change_is_noise(place->change) && amount * trend >= 0 &&
        (!largest || fabs(amount) > fabs(opf_change_amount(largest->change))))
      largest = place;
  }
  if (largest)
    return (OpfMainChange){largest->id, largest->caller_id, largest->change,
                           say(comparison, largest)};
  return (OpfMainChange){
      OPF_NONE, OPF_NONE,
      .sentence = g_strdup(
          places->len > 0 ? _("No single place changed by more than sampling noise") : "")};
}
