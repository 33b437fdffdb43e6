#include "config.h"

#include "query/compare/compare.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "query/compare/matching.h"
#include "query/compare/parts.h"
#include "query/costs/tally.h"

static char *list_events(const OpfProfile *profile)
{
  GString *list = g_string_new(profile->n_events > 0 ? NULL : _("no sampled event"));

  for (OpfEventId id = 0; id < profile->n_events; id++)
    g_string_append_printf(list, id > 0 ? ", %s (%s)" : "%s (%s)", profile->events[id].name,
                           profile->events[id].unit);
  return g_string_free(list, FALSE);
}

/* The event of `before` that measures the same, perhaps with other modifiers; or OPF_NONE. */
static OpfEventId counterpart(const OpfProfile *before, const OpfEvent *event)
{
  OpfEventId id = opf_find_event(before, event->name);
  const char *modifiers = strrchr(event->name, ':');

  if (id == OPF_NONE && modifiers && !modifiers[1 + strspn(modifiers + 1, "ukhpPGH")]) {
    g_autofree char *bare = g_strndup(event->name, (gsize)(modifiers - event->name));
    id = opf_find_event(before, bare);
  }
  return id != OPF_NONE && g_str_equal(before->events[id].unit, event->unit) ? id : OPF_NONE;
}

/* Names in each query the first event that both profiles have, or the one that was asked for. */
static gboolean choose_event(const OpfProfile *before, const OpfProfile *after,
                             OpfQuery *before_query, OpfQuery *after_query, GError **error)
{
  OpfEventId wanted = after_query->event ? opf_find_event(after, after_query->event) : OPF_NONE;
  OpfEventId chosen = OPF_NONE;

  /* The wall clock or a wrong name, which the filters see to; or runs that only counted. */
  if (after_query->event ? wanted == OPF_NONE : before->n_events + after->n_events == 0)
    return TRUE;
  for (OpfEventId id = after->n_events; id-- > 0;) {
    OpfEventId other = counterpart(before, &after->events[id]);
    if (other != OPF_NONE && (wanted == OPF_NONE || wanted == id) &&
        (chosen == OPF_NONE || after->samples[id].length + before->samples[other].length > 0))
      chosen = id;
  }
  if (chosen != OPF_NONE) {
    opf_query_set_event(after_query, after->events[chosen].name);
    opf_query_set_event(before_query,
                        before->events[counterpart(before, &after->events[chosen])].name);
    return TRUE;
  }

  g_autofree char *before_list = list_events(before);
  g_autofree char *after_list = list_events(after);
  if (wanted != OPF_NONE)
    return opf_fail(error, OPF_ERROR_UNSUPPORTED, _("The baseline has no event “%s”. It has: %s"),
                    after_query->event, before_list);
  return opf_fail(
      error, OPF_ERROR_UNSUPPORTED,
      _("The profiles have no event in common. The baseline has: %s. The other has: %s"),
      before_list, after_list);
}

static void translate_threads(OpfQuery *query, const OpfProfile *before, const OpfProfile *after)
{
  const GArray *chosen = query->sets[OPF_SET_THREADS];
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(guint32));

  if (chosen->len == 0)
    return;
  for (OpfThreadId id = 0; id < after->n_threads; id++)
    if (opf_query_allows(query, OPF_SET_THREADS, id))
      g_hash_table_add(names, (gpointer)after->threads[id].name);
  for (OpfThreadId id = 0; id < before->n_threads; id++)
    if (g_hash_table_contains(names, before->threads[id].name))
      g_array_append_val(ids, id);
  /* An empty set would let every thread pass. */
  g_array_append_vals(ids, &(guint32){OPF_NONE}, 1);
  opf_query_set_ids(query, OPF_SET_THREADS, (const guint32 *)ids->data, ids->len);
}

/* Aims the transforms at what their functions are called in the earlier build. */
static void translate_transforms(OpfQuery *query, const OpfProfile *before, const OpfProfile *after,
                                 const guint32 *before_ids)
{
  for (guint i = 0; i < query->transforms->len; i++) {
    OpfTransform *transform = &g_array_index(query->transforms, OpfTransform, i);
    for (OpfFunctionId id = 0; id < before->n_functions; id++) {
      if (!transform->function || !transform->module || before_ids[id] >= after->n_functions ||
          !opf_transform_matches(transform, after, before_ids[id]))
        continue;
      g_free(transform->function);
      g_free(transform->module);
      transform->function = g_strdup(before->functions[id].name);
      transform->module = g_strdup(before->modules[before->functions[id].module].name);
      break;
    }
  }
}

static gboolean apply_query(OpfComparison *comparison, const OpfProfile *before,
                            const OpfProfile *after, const OpfQuery *query,
                            GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfQuery) after_query = opf_query_copy(query);
  after_query->separation = OPF_SEPARATE_NONE;
  g_autoptr(OpfQuery) before_query = opf_query_copy(after_query);

  if (!choose_event(before, after, before_query, after_query, error))
    return FALSE;
  comparison->before_ids = opf_match_functions(before, after);
  translate_threads(before_query, before, after);
  translate_transforms(before_query, before, after, comparison->before_ids);
  comparison->after = opf_filter_new(after, after_query, cancellable, error);
  if (comparison->after)
    comparison->before = opf_filter_new(before, before_query, cancellable, error);
  return comparison->before != NULL;
}

static void add_costs(OpfComparison *comparison, const OpfFilter *side, OpfIdMap *row_of_id)
{
  g_autoptr(OpfTally) tally = opf_tally_new(side->stacks, OPF_BY_FUNCTION);
  const GArray *costs = opf_tally_add_up(tally, side->cells, side->n_cells);

  for (guint i = 0; i < costs->len; i++) {
    const OpfCostRow *cost = &g_array_index(costs, OpfCostRow, i);
    OpfFunctionChange fresh = {opf_comparison_id(comparison, side, cost->id)};
    guint32 index = opf_id_map_get(row_of_id, fresh.id);

    if (index == OPF_NONE) {
      index = comparison->functions->len;
      g_array_append_val(comparison->functions, fresh);
      opf_id_map_set(row_of_id, fresh.id, index);
    }
    OpfFunctionChange *row = &g_array_index(comparison->functions, OpfFunctionChange, index);
    opf_change_add(&row->self, comparison, side, cost->self);
    opf_change_add(&row->total, comparison, side, cost->total);
  }
}

static int compare_sizes(OpfChange a, OpfChange b)
{
  double first = fabs(opf_change_amount(a)), second = fabs(opf_change_amount(b));
  return (first < second) - (first > second);
}

static int compare_rows(const void *a, const void *b)
{
  const OpfFunctionChange *first = a, *second = b;
  int order = compare_sizes(first->self, second->self);
  return order != 0 ? order : compare_sizes(first->total, second->total);
}

OpfComparison *opf_comparison_new(const OpfProfile *before, const OpfProfile *after,
                                  const OpfQuery *query, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfComparison) comparison = g_atomic_rc_box_new0(OpfComparison);
  g_auto(OpfIdMap) row_of_id = {0};

  if (!apply_query(comparison, before, after, query, cancellable, error))
    return NULL;
  comparison->functions = g_array_new(FALSE, FALSE, sizeof(OpfFunctionChange));
  add_costs(comparison, comparison->after, &row_of_id);
  add_costs(comparison, comparison->before, &row_of_id);
  if (g_cancellable_set_error_if_cancelled(cancellable, error))
    return NULL;
  g_array_sort(comparison->functions, compare_rows);
  comparison->figures = opf_compare_figures(comparison);
  comparison->main_change = opf_find_main_change(comparison);
  return g_steal_pointer(&comparison);
}

OpfComparison *opf_comparison_ref(const OpfComparison *comparison)
{
  return g_atomic_rc_box_acquire((OpfComparison *)comparison);
}

static void clear_comparison(gpointer data)
{
  OpfComparison *comparison = data;

  g_clear_pointer(&comparison->before, opf_filter_unref);
  g_clear_pointer(&comparison->after, opf_filter_unref);
  g_clear_pointer(&comparison->functions, g_array_unref);
  g_clear_pointer(&comparison->figures, g_array_unref);
  g_free(comparison->before_ids);
  g_free(comparison->main_change.sentence);
}

void opf_comparison_unref(OpfComparison *comparison)
{
  g_atomic_rc_box_release_full(comparison, clear_comparison);
}

const OpfProfile *opf_comparison_function(const OpfComparison *comparison, guint32 *id)
{
  return opf_locate_function(comparison->before->profile, comparison->after->profile, id);
}
