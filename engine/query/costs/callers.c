#include "query/costs/callers.h"

#include "query/filter/rollup.h"
#include "query/live/running.h"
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

/* All that adds up over several filters. */
typedef struct {
  Links by_function, by_line, by_own_line;
  double self, total; /* of the one wanted function */
} Sums;

typedef struct {
  const OpfProfile *profile;
  OpfFunctionId only; /* or OPF_NONE for all */
  GPtrArray *results; /* by function */
  OpfLocationId *line_keys;
  Sums *sums;

  /* Of the filter that is being added. */
  const OpfExpandedStacks *stacks;
  const OpfRollup *rollup;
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

static Links links_copy(const Links *links)
{
  return (Links){opf_id_map_copy(&links->index), g_array_copy(links->links)};
}

static void links_rewind(Links *links)
{
  for (guint i = 0; i < links->links->len; i++)
    link_at(links, i)->until = 0;
}

static gpointer sums_new(void)
{
  return g_memdup2(&(Sums){links_new(), links_new(), links_new()}, sizeof(Sums));
}

static void sums_free(gpointer data)
{
  g_autofree Sums *sums = data;

  links_clear(&sums->by_function);
  links_clear(&sums->by_line);
  links_clear(&sums->by_own_line);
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
  OpfCall call = {survey->profile->locations[site].function, site};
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
      count_link(survey, &survey->sums->by_own_line, survey->line_keys[own_line], own_line,
                 expanded);
  }
  if (parent != OPF_ROOT && (is_wanted(survey, function) || is_wanted(survey, caller))) {
    OpfLocationId site = stacks->rows[parent].location;
    count_link(survey, &survey->sums->by_function, caller, site, expanded);
    count_link(survey, &survey->sums->by_line, survey->line_keys[site], site, expanded);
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

static gboolean add_filter(Survey *survey, const OpfFilter *filter, GCancellable *cancellable,
                           GError **error)
{
  g_autoptr(OpfRollup) rollup = opf_rollup_new(filter);
  Survey adding = *survey;

  adding.stacks = filter->stacks;
  adding.rollup = rollup;
  links_rewind(&survey->sums->by_function);
  links_rewind(&survey->sums->by_line);
  links_rewind(&survey->sums->by_own_line);
  return visit_all(&adding, cancellable, error);
}

static void count_calls(Survey *survey)
{
  const OpfProfile *profile = survey->profile;

  for (guint32 i = 0; i < profile->n_arcs; i++) {
    const OpfArc *arc = &profile->arcs[i];
    if (arc->event != OPF_NONE || arc->caller == OPF_NONE)
      continue;
    const OpfLocation *site = opf_profile_outer_location(profile, arc->caller);
    OpfFunctionId callee = opf_frame_function(profile, arc->callee);
    OpfCall call = {site->function, (OpfLocationId)(site - profile->locations)};
    if (is_wanted(survey, call.function) || is_wanted(survey, callee))
      link_for(&survey->sums->by_function, call.function, callee, call)->call.calls += arc->weight;
  }
}

static void choose_sites(Survey *survey)
{
  for (guint i = 0; i < survey->sums->by_line.links->len; i++) {
    const Link *line = link_at(&survey->sums->by_line, i);
    Link *link =
        link_for(&survey->sums->by_function, line->call.function, line->callee, line->call);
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
  g_array_sort(survey->sums->by_function.links, compare_links);
  for (guint i = 0; i < survey->sums->by_function.links->len; i++) {
    const Link *link = link_at(&survey->sums->by_function, i);
    OpfCall callee = {link->callee, link->call.site, link->call.weight, link->call.calls};
    if (is_wanted(survey, link->callee))
      g_array_append_val(result_for(survey, link->callee)->callers, link->call);
    if (is_wanted(survey, link->call.function))
      g_array_append_val(result_for(survey, link->call.function)->callees, callee);
  }
  g_array_sort(survey->sums->by_own_line.links, compare_links);
  for (guint i = 0; i < survey->sums->by_own_line.links->len; i++) {
    const Link *link = link_at(&survey->sums->by_own_line, i);
    g_array_append_val(result_for(survey, link->callee)->own_lines, link->call);
  }
}

static void free_result(gpointer result)
{
  if (result)
    opf_callers_free(result);
}

/* Adds a batch to `sums`, and leaves their self and total in the survey's result too. */
static gboolean add_batch(gpointer data, const OpfBatch *batch, GError **error)
{
  g_autoptr(OpfFilter) filter = opf_batch_filter(batch, error);
  Survey survey = *(const Survey *)batch->data;
  OpfCallers *result = result_for(&survey, survey.only);
  Sums *sums = survey.sums = data;

  result->self = sums->self;
  result->total = sums->total;
  if (!filter || !add_filter(&survey, filter, NULL, error))
    return FALSE;
  sums->self = result->self;
  sums->total = result->total;
  return TRUE;
}

static gboolean add_recent(gpointer data, const OpfBatch *recent, GError **error)
{
  const Sums *settled = data;
  Survey *survey = recent->data;
  Sums copy = {links_copy(&settled->by_function), links_copy(&settled->by_line),
               links_copy(&settled->by_own_line), settled->self, settled->total};

  sums_free(survey->sums);
  survey->sums = g_memdup2(&copy, sizeof copy);
  return add_batch(survey->sums, recent, error);
}

static const OpfRunningQuery surveying = {"callers", sums_new, sums_free, add_batch, add_recent};

static GPtrArray *run_survey(const OpfFilter *filter, OpfFunctionId only, GCancellable *cancellable,
                             GError **error)
{
  g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(free_result);
  g_autofree OpfLocationId *line_keys = opf_line_keys(filter->profile);
  Survey survey = {filter->profile, only, results, line_keys, sums_new()};

  g_ptr_array_set_size(results, (gint)filter->profile->n_functions);
  if (only != OPF_NONE)
    result_for(&survey, only);
  gboolean is_whole = filter->memo
                          ? opf_running_query_ask(&surveying, (OpfAsking){filter, &survey, only},
                                                  cancellable, error)
                          : add_filter(&survey, filter, cancellable, error);
  if (is_whole) {
    count_calls(&survey);
    choose_sites(&survey);
    hand_out_links(&survey);
  }
  sums_free(survey.sums);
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
  g_autoptr(OpfFilter) weighed = opf_filter_new_weighed(filter, cancellable, error);
  return weighed ? run_survey(weighed, OPF_NONE, cancellable, error) : NULL;
}

void opf_callers_free(OpfCallers *callers)
{
  g_array_unref(callers->callers);
  g_array_unref(callers->callees);
  g_array_unref(callers->own_lines);
  g_free(callers);
}
