#include "config.h"

#include "query/compare/compare.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/units.h"
#include "model/own-code.h"
#include "query/compare/significance.h"
#include "query/compare/simulated.h"

/* A change explains another if it is no less than this part of it. */
#define MOST 0.5
/* And it accounts for it if they differ by no more than this factor. */
#define ALIKE 1.6
/* On a busy machine, CPU time is only a part of the elapsed time that it causes. */
#define NOTABLE 0.2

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

/* The first event of `after` that both profiles have, or `wanted` if they have that. */
static OpfEventId common_event(const OpfProfile *before, const OpfProfile *after, OpfEventId wanted)
{
  OpfEventId chosen = OPF_NONE;

  for (OpfEventId id = after->n_events; id-- > 0;) {
    OpfEventId other = counterpart(before, &after->events[id]);
    if (other != OPF_NONE && (wanted == OPF_NONE || wanted == id) &&
        (chosen == OPF_NONE || after->samples[id].length + before->samples[other].length > 0))
      chosen = id;
  }
  return chosen;
}

static gboolean refuse_events(const OpfProfile *before, const OpfProfile *after, const char *wanted,
                              GError **error)
{
  g_autofree char *before_list = list_events(before);
  g_autofree char *after_list = list_events(after);

  if (wanted)
    return opf_fail(error, OPF_ERROR_UNSUPPORTED, _("The baseline has no event “%s”. It has: %s"),
                    wanted, before_list);
  return opf_fail(
      error, OPF_ERROR_UNSUPPORTED,
      _("The profiles have no event in common. The baseline has: %s. The other has: %s"),
      before_list, after_list);
}

/* Names the same event in both queries, and notes what only one side saw of it. */
static gboolean choose_event(OpfSides *sides, const OpfProfile *before, const OpfProfile *after,
                             OpfQuery *const queries[OPF_N_SIDES], GError **error)
{
  const char *name = queries[OPF_AFTER]->event;
  OpfEventId wanted = name ? opf_find_event(after, name) : OPF_NONE;
  OpfEventId chosen = common_event(before, after, wanted);
  OpfEventId other = chosen == OPF_NONE ? OPF_NONE : counterpart(before, &after->events[chosen]);

  if (chosen != OPF_NONE)
    sides->unshared = opf_find_unshared(&before->events[other], &after->events[chosen]);
  /* The wall clock or a wrong name, which the filters see to; or runs that only counted. */
  if (name ? wanted == OPF_NONE : before->n_events + after->n_events == 0)
    return TRUE;
  if (chosen != OPF_NONE) {
    opf_query_set_event(queries[OPF_AFTER], after->events[chosen].name);
    opf_query_set_event(queries[OPF_BEFORE], before->events[other].name);
    return TRUE;
  }
  sides->unshared = OPF_UNSHARED_SAMPLES;
  return (!name && sides->repeats[OPF_BEFORE]->is_whole && sides->repeats[OPF_AFTER]->is_whole) ||
         refuse_events(before, after, name, error);
}

/* Replaces the query's threads of `after` by all that have their names in `profile`. */
static void translate_threads(OpfQuery *query, const OpfProfile *profile, const OpfProfile *after)
{
  const GArray *chosen = query->sets[OPF_SET_THREADS];
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(guint32));

  if (chosen->len == 0)
    return;
  for (OpfThreadId id = 0; id < after->n_threads; id++)
    if (opf_query_allows(query, OPF_SET_THREADS, id))
      g_hash_table_add(names, (gpointer)after->threads[id].name);
  for (OpfThreadId id = 0; id < profile->n_threads; id++)
    if (g_hash_table_contains(names, profile->threads[id].name))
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

/* A time range or a process id picks from one of the runs, so there is no mean to take. */
static gboolean spans_runs(const OpfQuery *query)
{
  return query->from == 0 && query->to == OPF_TIME_END && query->sets[OPF_SET_PIDS]->len == 0 &&
         query->sets[OPF_SET_TIDS]->len == 0;
}

static OpfFilter *filter_side(const OpfSides *sides, guint side, const OpfProfile *profile,
                              const OpfQuery *query, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfProfile) comparable = opf_comparable_profile(
      profile, sides->is_by_run ? sides->repeats[side] : NULL, sides->unshared);
  g_autoptr(OpfQuery) unmarked = opf_query_without_late_mark(query, profile);
  g_autoptr(OpfFilter) filter = opf_filter_new(comparable, unmarked, cancellable, error);

  /* A filter turns cycles into time by the number of their samples, which is that of all runs. */
  if (filter && filter->n_sources > 1 && opf_sides_n_runs(sides, side) > 1 &&
      opf_unit_nanoseconds(profile->events[filter->sources[0].event].unit) == 0) {
    opf_fail(error, OPF_ERROR_UNSUPPORTED,
             _("To compare the wall clock of repeated runs, record cpu-clock in place of cycles"));
    return NULL;
  }
  return g_steal_pointer(&filter);
}

static gboolean apply_query(OpfComparison *comparison, const OpfProfile *before,
                            const OpfProfile *after, const OpfQuery *query,
                            GCancellable *cancellable, GError **error)
{
  OpfSides *sides = &comparison->sides;
  g_autoptr(OpfQuery) after_query = opf_query_copy(query);
  after_query->separation = OPF_SEPARATE_NONE;
  g_autoptr(OpfQuery) before_query = opf_query_copy(after_query);

  if (!choose_event(sides, before, after, (OpfQuery *[]){before_query, after_query}, error))
    return FALSE;
  sides->is_by_run = spans_runs(query);
  sides->before_ids = opf_match_functions(before, after);
  translate_threads(before_query, before, after);
  if (opf_sides_n_runs(sides, OPF_AFTER) > 1)
    translate_threads(after_query, after, after);
  translate_transforms(before_query, before, after, sides->before_ids);
  comparison->after = filter_side(sides, OPF_AFTER, after, after_query, cancellable, error);
  if (comparison->after)
    comparison->before = filter_side(sides, OPF_BEFORE, before, before_query, cancellable, error);
  sides->filters[OPF_BEFORE] = comparison->before;
  sides->filters[OPF_AFTER] = comparison->after;
  return comparison->before != NULL;
}

static gboolean asks_about_whole_time(const OpfQuery *query, const OpfFilter *filter)
{
  for (OpfSet set = 0; set < OPF_N_SETS; set++)
    if (query->sets[set]->len > 0)
      return FALSE;
  return spans_runs(query) && query->inside.kind == OPF_NONE &&
         !opf_query_has_transform(query, OPF_TRANSFORM_FOCUS) &&
         !opf_query_has_transform(query, OPF_TRANSFORM_DROP) &&
         (!query->event || opf_unit_nanoseconds(filter->unit) > 0);
}

static GArray *list_figures(const OpfComparison *comparison, const OpfQuery *query)
{
  const OpfSides *sides = &comparison->sides;
  const OpfFilter *filter = comparison->after;
  GArray *figures = g_array_new(FALSE, FALSE, sizeof(OpfFigureChange));

  opf_add_time_figures(figures, sides->repeats[OPF_BEFORE], sides->repeats[OPF_AFTER]);
  if (filter->n_sources > 0 && !(sides->unshared & OPF_UNSHARED_SAMPLES)) {
    OpfFigureChange sampled = {OPF_FIGURE_SAMPLED,
                               filter->event,
                               filter->unit,
                               comparison->whole.before.weight,
                               comparison->whole.after.weight,
                               comparison->unfairness != OPF_FAIR ? OPF_VERDICT_UNFAIR
                               : comparison->whole.is_real        ? OPF_VERDICT_REAL
                                                                  : OPF_VERDICT_NOISE};
    gboolean elapsed_leads =
        figures->len > 0 && asks_about_whole_time(query, filter) &&
        ((sides->repeats[OPF_BEFORE]->is_whole && sides->repeats[OPF_AFTER]->is_whole) ||
         comparison->unfairness != OPF_FAIR);
    g_array_insert_val(figures, elapsed_leads ? 1 : 0, sampled);
  }
  opf_add_heap_figures(figures,
                       (const OpfProfile *[]){comparison->before->profile, filter->profile},
                       sides->repeats, filter->event);
  opf_add_counter_figures(figures,
                          (const OpfProfile *[]){comparison->before->profile, filter->profile},
                          sides->repeats, sides->unshared & OPF_UNSHARED_KERNEL);
  return figures;
}

static gboolean has_own_code(const OpfProfile *profile)
{
  for (OpfFunctionId id = 0; id < profile->n_functions; id++)
    if (opf_function_is_own(profile, id))
      return TRUE;
  return FALSE;
}

/* Sleeping time, as the self cost of the function that `hiding` leaves innermost. */
static OpfFilter *filter_sleep(const OpfFilter *filter, OpfTransformKind hiding,
                               GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfQuery) query = opf_query_copy(filter->query);
  g_autoptr(OpfProfile) waits = opf_profile_of_waits(filter->profile);

  opf_query_set_event(query, OPF_EVENT_OFF_CPU);
  opf_query_set_ids(query, OPF_SET_STATES, &(guint32){OPF_THREAD_SLEEPING}, 1);
  opf_query_add_transform(query, hiding, NULL, NULL);
  /* People know the function that was called, not the helper in which it makes its system call. */
  opf_query_add_transform(query, OPF_TRANSFORM_FOLD_MODULE, NULL, "libc.so.6");
  return opf_filter_new(waits, query, cancellable, error);
}

/* Makes a wait the main change, if one explains the change in elapsed time. */
static gboolean look_at_waits(OpfComparison *comparison, double elapsed_change,
                              GCancellable *cancellable, GError **error)
{
  if (comparison->after->has_waits ||
      opf_find_event(comparison->before->profile, OPF_EVENT_OFF_CPU) == OPF_NONE ||
      opf_find_event(comparison->after->profile, OPF_EVENT_OFF_CPU) == OPF_NONE)
    return TRUE;

  OpfTransformKind hiding =
      has_own_code(comparison->before->profile) || has_own_code(comparison->after->profile)
          ? OPF_TRANSFORM_OWN_CODE
          : OPF_TRANSFORM_HIDE_KERNEL;
  g_autoptr(OpfFilter) before = filter_sleep(comparison->before, hiding, cancellable, error);
  g_autoptr(OpfFilter) after =
      before ? filter_sleep(comparison->after, hiding, cancellable, error) : NULL;
  OpfSides sides = comparison->sides;
  OpfChange whole;

  sides.filters[OPF_BEFORE] = before;
  sides.filters[OPF_AFTER] = after;
  g_autoptr(GArray) rows =
      after ? opf_compare_function_costs(&sides, &whole, cancellable, error) : NULL;
  if (!rows)
    return FALSE;
  OpfMainChange wait = opf_find_main_wait(&sides, rows, elapsed_change);
  if (wait.id != OPF_NONE)
    comparison->main_change = wait;
  return TRUE;
}

static double amount_of(const OpfFigureChange *figure)
{
  return figure && figure->verdict == OPF_VERDICT_REAL ? figure->after - figure->before : 0;
}

static gboolean measures_the_same(const OpfFigureChange *figure, const OpfFilter *filter)
{
  return g_str_equal(figure->name, filter->event) ||
         (g_str_equal(figure->unit, filter->unit) && opf_unit_nanoseconds(filter->unit) > 0);
}

/* A function is tested more finely than a whole run. If its change accounts for a figure's, that
 * is no noise either. */
static void confirm_figures(OpfComparison *comparison)
{
  const OpfMainChange *found = &comparison->main_change;

  for (guint i = 0; i < comparison->figures->len && found->id != OPF_NONE; i++) {
    OpfFigureChange *figure = &g_array_index(comparison->figures, OpfFigureChange, i);
    double factor = (figure->after - figure->before) / opf_change_amount(found->change);
    if (figure->verdict != OPF_VERDICT_NOISE || !measures_the_same(figure, comparison->after) ||
        factor < 1 / ALIKE || factor > ALIKE)
      continue;
    figure->verdict = OPF_VERDICT_REAL;
    comparison->whole.is_real |= figure->kind == OPF_FIGURE_SAMPLED;
  }
}

static gboolean explain(OpfComparison *comparison, GCancellable *cancellable, GError **error)
{
  const OpfFigureChange *lead = opf_comparison_lead(comparison);
  double elapsed = lead && lead->kind == OPF_FIGURE_ELAPSED ? amount_of(lead) : 0;
  double user = amount_of(opf_comparison_figure(comparison, OPF_FIGURE_USER));
  double system = amount_of(opf_comparison_figure(comparison, OPF_FIGURE_SYSTEM));
  double sampled = comparison->whole.is_real ? opf_change_amount(comparison->whole) : 0;
  double sampled_time = sampled * opf_unit_nanoseconds(comparison->after->unit);

  /* When the whole has changed, the function should explain that and not go against it. */
  comparison->main_change = opf_find_main_change(&comparison->sides, comparison->functions,
                                                 sampled != 0 ? sampled : elapsed);
  if (comparison->unfairness != OPF_FAIR)
    comparison->main_change = OPF_NO_MAIN_CHANGE;
  confirm_figures(comparison);
  if (elapsed == 0 || sampled_time / elapsed >= MOST)
    return TRUE;
  if ((user + system) / elapsed < MOST && !look_at_waits(comparison, elapsed, cancellable, error))
    return FALSE;
  /* Samples of cycles are no time, so only their direction tells whether they show the change. */
  gboolean samples_show_it =
      sampled_time != 0 ? sampled_time / system >= MOST : sampled / elapsed > 0;
  comparison->is_in_kernel = system / elapsed >= NOTABLE && fabs(system) > fabs(user) &&
                             !samples_show_it && !comparison->main_change.is_wait;
  if (comparison->is_in_kernel)
    comparison->main_change = OPF_NO_MAIN_CHANGE;
  return TRUE;
}

static gboolean count_stalls(OpfComparison *comparison, GCancellable *cancellable, GError **error)
{
  if (!opf_profile_knows_stalls(comparison->before->profile) ||
      !opf_profile_knows_stalls(comparison->after->profile))
    return TRUE;
  for (guint side = 0; side < OPF_N_SIDES; side++)
    if (!(comparison->stalls[side] =
              opf_stalls_new(comparison->sides.filters[side], OPF_STALL_TIME, cancellable, error)))
      return FALSE;
  return TRUE;
}

OpfComparison *opf_comparison_new(const OpfProfile *before, const OpfProfile *after,
                                  const OpfQuery *query, GCancellable *cancellable, GError **error)
{
  g_autoptr(OpfComparison) comparison = g_atomic_rc_box_new0(OpfComparison);
  OpfSides *sides = &comparison->sides;

  sides->repeats[OPF_BEFORE] = opf_repeats_new(before);
  sides->repeats[OPF_AFTER] = opf_repeats_new(after);
  comparison->unfairness =
      opf_find_unfairness(sides->repeats[OPF_BEFORE], sides->repeats[OPF_AFTER]);
  if (!opf_check_both_simulated(before, after, error) ||
      !apply_query(comparison, before, after, query, cancellable, error))
    return NULL;
  comparison->functions = opf_compare_function_costs(sides, &comparison->whole, cancellable, error);
  if (!comparison->functions)
    return NULL;
  comparison->by_group =
      opf_group_changes_new(sides, comparison->functions, query->separation, cancellable, error);
  if (!comparison->by_group || !count_stalls(comparison, cancellable, error))
    return NULL;
  comparison->figures = list_figures(comparison, query);
  return explain(comparison, cancellable, error) ? g_steal_pointer(&comparison) : NULL;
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
  g_clear_pointer(&comparison->by_group, opf_group_changes_free);
  g_clear_pointer(&comparison->figures, g_array_unref);
  for (guint side = 0; side < OPF_N_SIDES; side++) {
    opf_repeats_free((OpfRepeats *)comparison->sides.repeats[side]);
    g_clear_pointer(&comparison->stalls[side], opf_stalls_unref);
  }
  g_free((gpointer)comparison->sides.before_ids);
}

void opf_comparison_unref(OpfComparison *comparison)
{
  g_atomic_rc_box_release_full(comparison, clear_comparison);
}

const OpfFigureChange *opf_comparison_lead(const OpfComparison *comparison)
{
  const GArray *figures = comparison->figures;
  return figures->len > 0 ? &g_array_index(figures, OpfFigureChange, 0) : NULL;
}

const OpfFigureChange *opf_comparison_figure(const OpfComparison *comparison, OpfFigureKind kind)
{
  for (guint i = 0; i < comparison->figures->len; i++)
    if (g_array_index(comparison->figures, OpfFigureChange, i).kind == kind)
      return &g_array_index(comparison->figures, OpfFigureChange, i);
  return NULL;
}

gboolean opf_comparison_knows_spread(const OpfComparison *comparison)
{
  return opf_runs_tell_spread(comparison->sides.repeats[OPF_BEFORE]->length,
                              comparison->sides.repeats[OPF_AFTER]->length);
}

gboolean opf_comparison_is_unsure(const OpfComparison *comparison)
{
  const OpfFigureChange *lead = opf_comparison_lead(comparison);

  return lead && (lead->verdict == OPF_VERDICT_NOISE || lead->verdict == OPF_VERDICT_BUSY) &&
         comparison->sides.repeats[OPF_AFTER]->is_whole;
}

const OpfProfile *opf_comparison_function(const OpfComparison *comparison, guint32 *id)
{
  return opf_locate_function(comparison->before->profile, comparison->after->profile, id);
}
