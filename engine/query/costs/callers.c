#include "query/costs/callers.h"

#include "query/filter/rollup.h"
#include "query/names.h"
#include "query/work.h"

/* The samples in which `callee` is reached from one function, or from one line. */
typedef struct {
  OpfFunctionId callee;
  OpfCall call; /* names the caller */
  double site_weight;
  guint32 until;
} Link;

typedef struct {
  OpfIdMap index;
  GArray *links;
} Links;

typedef struct {
  const OpfExpandedStacks *stacks;
  OpfFunctionId only; /* or OPF_NONE for all */
  GPtrArray *results; /* by function */
  OpfRollup *rollup;
  OpfLocationId *line_keys;
  Links by_function, by_line, by_own_line;
} Survey;

static Links links_new(void)
{
  return (Links){.links = g_array_new(FALSE, FALSE, sizeof(Link))};
}

static void links_clear(Links *links)
{
  opf_id_map_clear(&links->index);
  g_array_unref(links->links);
}

static Link *link_at(const Links *links, guint i)
{
  return &g_array_index(links->links, Link, i);
}

static Link *link_for(Links *links, guint32 key, OpfFunctionId callee, OpfCall call)
{
  guint32 index = opf_id_map_get(&links->index, opf_id_pair(key, callee));

  if (index == OPF_NONE) {
    Link link = {callee, call};
    index = links->links->len;
    g_array_append_val(links->links, link);
    opf_id_map_set(&links->index, opf_id_pair(key, callee), index);
  }
  return link_at(links, index);
}

static gboolean is_wanted(const Survey *survey, OpfFunctionId function)
{
  return survey->only == OPF_NONE || survey->only == function;
}

static OpfCallers *result_for(Survey *survey, OpfFunctionId function)
{
  if (!survey->results->pdata[function]) {
    OpfCallers *callers = g_new0(OpfCallers, 1);
    callers->function = function;
    callers->callers = g_array_new(FALSE, FALSE, sizeof(OpfCall));
    callers->callees = g_array_new(FALSE, FALSE, sizeof(OpfCall));
    callers->own_lines = g_array_new(FALSE, FALSE, sizeof(OpfCall));
    survey->results->pdata[function] = callers;
  }
  return survey->results->pdata[function];
}

static void count_link(Survey *survey, Links *links, guint32 key, OpfLocationId site,
                       guint32 expanded)
{
  OpfCall call = {survey->stacks->profile->locations[site].function, site};
  Link *link = link_for(links, key, opf_expanded_function(survey->stacks, expanded), call);

  if (opf_expanded_is_outermost(survey->stacks, expanded, &link->until))
    link->call.weight += survey->rollup->total[expanded].weight;
}

static void visit(Survey *survey, guint32 expanded, OpfLocationId own_line, guint32 *until)
{
  const OpfExpandedStacks *stacks = survey->stacks;
  guint32 parent = stacks->rows[expanded].parent;
  OpfFunctionId function = opf_expanded_function(stacks, expanded);
  OpfFunctionId caller = opf_expanded_function(stacks, parent);

  if (is_wanted(survey, function)) {
    OpfCallers *result = result_for(survey, function);
    result->self += survey->rollup->self[expanded].weight;
    if (opf_expanded_is_outermost(stacks, expanded, &until[function]))
      result->total += survey->rollup->total[expanded].weight;
    if (own_line != OPF_NONE)
      count_link(survey, &survey->by_own_line, survey->line_keys[own_line], own_line, expanded);
  }
  if (parent != OPF_ROOT && (is_wanted(survey, function) || is_wanted(survey, caller))) {
    OpfLocationId site = stacks->rows[parent].location;
    count_link(survey, &survey->by_function, caller, site, expanded);
    count_link(survey, &survey->by_line, survey->line_keys[site], site, expanded);
  }
}

static gboolean visit_all(Survey *survey, GCancellable *cancellable, GError **error)
{
  const OpfExpandedStacks *stacks = survey->stacks;
  const OpfProfile *profile = stacks->profile;
  g_autofree OpfLocationId *own_lines = opf_nearest_own_lines(stacks);
  g_autofree guint32 *until = g_new0(guint32, profile->n_functions);
  gsize n_visited = 0;

  for (guint32 expanded = OPF_ROOT;
       (expanded = opf_rollup_next(survey->rollup, expanded)) != OPF_NONE;) {
    if (opf_should_stop(n_visited++, cancellable, error))
      return FALSE;
    visit(survey, expanded, own_lines[stacks->rows[expanded].parent], until);
  }
  return TRUE;
}

static void count_calls(Survey *survey)
{
  const OpfProfile *profile = survey->stacks->profile;

  for (guint32 i = 0; i < profile->n_arcs; i++) {
    const OpfArc *arc = &profile->arcs[i];
    if (arc->event != OPF_NONE || arc->caller == OPF_NONE)
      continue;
    const OpfLocation *site = opf_profile_outer_location(profile, arc->caller);
    OpfFunctionId callee = opf_frame_function(profile, arc->callee);
    OpfCall call = {site->function, (OpfLocationId)(site - profile->locations)};
    if (is_wanted(survey, call.function) || is_wanted(survey, callee))
      link_for(&survey->by_function, call.function, callee, call)->call.calls += arc->weight;
  }
}

static void choose_sites(Survey *survey)
{
  for (guint i = 0; i < survey->by_line.links->len; i++) {
    const Link *line = link_at(&survey->by_line, i);
    Link *link = link_for(&survey->by_function, line->call.function, line->callee, line->call);
    if (line->call.weight > link->site_weight) {
      link->site_weight = line->call.weight;
      link->call.site = line->call.site;
    }
  }
}

static int compare_links(const void *a, const void *b)
{
  const OpfCall *first = &((const Link *)a)->call, *second = &((const Link *)b)->call;

  if (first->weight != second->weight)
    return first->weight < second->weight ? 1 : -1;
  return (first->calls < second->calls) - (first->calls > second->calls);
}

static void hand_out_links(Survey *survey)
{
  g_array_sort(survey->by_function.links, compare_links);
  for (guint i = 0; i < survey->by_function.links->len; i++) {
    const Link *link = link_at(&survey->by_function, i);
    OpfCall callee = {link->callee, link->call.site, link->call.weight, link->call.calls};
    if (is_wanted(survey, link->callee))
      g_array_append_val(result_for(survey, link->callee)->callers, link->call);
    if (is_wanted(survey, link->call.function))
      g_array_append_val(result_for(survey, link->call.function)->callees, callee);
  }
  g_array_sort(survey->by_own_line.links, compare_links);
  for (guint i = 0; i < survey->by_own_line.links->len; i++) {
    const Link *link = link_at(&survey->by_own_line, i);
    g_array_append_val(result_for(survey, link->callee)->own_lines, link->call);
  }
}

static void free_result(gpointer result)
{
  if (result)
    opf_callers_free(result);
}

static GPtrArray *run_survey(const OpfFilter *filter, OpfFunctionId only, GCancellable *cancellable,
                             GError **error)
{
  g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(free_result);
  g_autoptr(OpfRollup) rollup = opf_rollup_new(filter);
  g_autofree OpfLocationId *line_keys = opf_line_keys(filter->profile);
  Survey survey = {filter->stacks, only,        results,     rollup,
                   line_keys,      links_new(), links_new(), links_new()};

  g_ptr_array_set_size(results, (gint)filter->profile->n_functions);
  if (only != OPF_NONE)
    result_for(&survey, only);
  gboolean is_whole = visit_all(&survey, cancellable, error);
  if (is_whole) {
    count_calls(&survey);
    choose_sites(&survey);
    hand_out_links(&survey);
  }
  links_clear(&survey.by_function);
  links_clear(&survey.by_line);
  links_clear(&survey.by_own_line);
  return is_whole ? g_steal_pointer(&results) : NULL;
}

OpfCallers *opf_callers_new(const OpfFilter *filter, OpfFunctionId function,
                            GCancellable *cancellable, GError **error)
{
  g_autoptr(GPtrArray) results = run_survey(filter, function, cancellable, error);
  return results ? g_steal_pointer(&results->pdata[function]) : NULL;
}

GPtrArray *opf_callers_new_for_all(const OpfFilter *filter, GCancellable *cancellable,
                                   GError **error)
{
  return run_survey(filter, OPF_NONE, cancellable, error);
}

void opf_callers_free(OpfCallers *callers)
{
  g_array_unref(callers->callers);
  g_array_unref(callers->callees);
  g_array_unref(callers->own_lines);
  g_free(callers);
}
