#include "query/annotate/choice.h"

#include "base/text.h"
#include "model/own-code.h"

static gboolean matches_any(const char *const *patterns, const char *text)
{
  for (; *patterns; patterns++)
    if (g_str_equal(*patterns, text) || opf_text_matches(*patterns, text))
      return TRUE;
  return FALSE;
}

gboolean opf_name_is_listed(const char *const *patterns, const char *name)
{
  for (; patterns && *patterns; patterns++)
    if (opf_name_matches(*patterns, name) || opf_text_matches(*patterns, name))
      return TRUE;
  return FALSE;
}

static gboolean file_matches(const char *const *patterns, const char *path)
{
  g_autofree char *name = g_path_get_basename(path);
  return patterns && (matches_any(patterns, path) || matches_any(patterns, name));
}

gboolean opf_profile_has_function(const OpfProfile *profile, const char *name)
{
  for (OpfFunctionId id = 0; id < profile->n_functions; id++)
    if (opf_name_is_listed((const char *[]){name, NULL}, profile->functions[id].name))
      return TRUE;
  return FALSE;
}

static gboolean file_is_wanted(const OpfProfile *profile, OpfFileId file, const OpfWanted *wanted)
{
  const char *path = file != OPF_NONE ? profile->files[file].path : "";
  return (!wanted->files || file_matches(wanted->files, path)) &&
         !file_matches(wanted->not_files, path);
}

typedef enum {
  UNNAMED,
  INCLUDED,
  EXCLUDED,
} Verdict;

/* A flag for each location. */
static guint8 *find_wanted_locations(const OpfProfile *profile, const OpfWanted *wanted)
{
  g_autofree guint8 *verdicts = g_new0(guint8, profile->n_functions);
  guint8 *flags = g_new(guint8, profile->n_locations);

  for (OpfFunctionId id = 0; id < profile->n_functions; id++) {
    if (opf_name_is_listed(wanted->not_functions, profile->functions[id].name))
      verdicts[id] = EXCLUDED;
    else if (opf_name_is_listed(wanted->functions, profile->functions[id].name))
      verdicts[id] = INCLUDED;
  }
  for (OpfLocationId id = 0; id < profile->n_locations; id++) {
    const OpfLocation *location = &profile->locations[id];
    if (verdicts[location->function] != UNNAMED)
      flags[id] = verdicts[location->function] == INCLUDED;
    else if (location->inlined_into != OPF_NONE)
      flags[id] = flags[location->inlined_into];
    else
      flags[id] = !wanted->functions;
  }
  return flags;
}

static void clear_chosen(gpointer item)
{
  g_clear_pointer(&((OpfChosenCode *)item)->lines, g_array_unref);
}

static GArray *chosen_array_new(void)
{
  GArray *chosen = g_array_new(FALSE, FALSE, sizeof(OpfChosenCode));
  g_array_set_clear_func(chosen, clear_chosen);
  return chosen;
}

static int compare_chosen(gconstpointer a, gconstpointer b)
{
  return opf_site_cost_compare(((const OpfChosenCode *)a)->cost, ((const OpfChosenCode *)b)->cost);
}

static int compare_numbers(gconstpointer first, gconstpointer second)
{
  guint32 a = *(const guint32 *)first, b = *(const guint32 *)second;
  return (a > b) - (a < b);
}

/* Crosses each line off `open_lines` as it is taken. Returns whether any event has heat there. */
static gboolean gather_lines(OpfChosenCode *chosen, const GPtrArray *events, OpfIdMap *open_lines)
{
  gboolean has_heat = FALSE;

  for (guint event = 0; event < events->len; event++) {
    guint n_lines;
    const OpfLineCost *lines = opf_site_costs_of_file(events->pdata[event], chosen->id, &n_lines);
    for (guint i = 0; i < n_lines; i++) {
      guint64 key = opf_id_pair(chosen->id, lines[i].line);
      if (opf_id_map_get(open_lines, key) != TRUE)
        continue;
      opf_id_map_set(open_lines, key, FALSE);
      g_array_append_val(chosen->lines, lines[i].line);
      has_heat |= lines[i].cost.heat > 0;
      if (event > 0)
        continue;
      chosen->cost.self += lines[i].cost.self;
      chosen->cost.heat += lines[i].cost.heat;
      chosen->cost.total = MAX(chosen->cost.total, lines[i].cost.total);
    }
  }
  g_array_sort(chosen->lines, compare_numbers);
  return has_heat;
}

GArray *opf_choose_files(const GPtrArray *events, const OpfWanted *wanted)
{
  const OpfFilter *filter = ((const OpfSiteCosts *)events->pdata[0])->filter;
  const OpfProfile *profile = filter->profile;
  g_autofree guint8 *locations = find_wanted_locations(profile, wanted);
  g_auto(OpfIdMap) open_lines = {0};
  GArray *files = chosen_array_new();

  for (OpfLocationId id = 0; id < profile->n_locations; id++)
    if (locations[id])
      opf_id_map_set(&open_lines,
                     opf_id_pair(profile->locations[id].file, profile->locations[id].line), TRUE);
  for (OpfFileId file = 0; file < profile->n_files; file++) {
    OpfChosenCode chosen = {file, .lines = g_array_new(FALSE, FALSE, sizeof(guint32))};
    gboolean matters = gather_lines(&chosen, events, &open_lines) || wanted->functions ||
                       wanted->files ||
                       opf_location_is_own_line(profile, &(OpfLocation){.file = file, .line = 1});

    if (matters && chosen.lines->len > 0 && file_is_wanted(profile, file, wanted) &&
        chosen.cost.heat >= wanted->threshold * filter->cost.weight)
      g_array_append_val(files, chosen);
    else
      clear_chosen(&chosen);
  }
  g_array_sort(files, compare_chosen);
  return files;
}

GArray *opf_choose_functions(const GPtrArray *events, const OpfWanted *wanted)
{
  const OpfSiteCosts *costs = events->pdata[0];
  const OpfProfile *profile = costs->filter->profile;
  g_autofree guint8 *locations = find_wanted_locations(profile, wanted);
  g_autofree guint8 *is_chosen = g_new0(guint8, profile->n_functions);
  g_autofree double *selves = g_new0(double, profile->n_functions);
  GArray *functions = chosen_array_new();

  for (guint i = 0; i < costs->addresses->len; i++) {
    const OpfAddressCost *item = &g_array_index(costs->addresses, OpfAddressCost, i);
    const OpfLocation *outer = opf_profile_outer_location(profile, item->frame);
    selves[outer->function] += item->cost.self;
    is_chosen[outer->function] |=
        item->address != OPF_NO_ADDRESS &&
        (locations[profile->frames[item->frame].location] || locations[outer - profile->locations]);
  }
  for (OpfFunctionId id = 0; id < profile->n_functions; id++)
    if (is_chosen[id] && selves[id] >= wanted->threshold * costs->filter->cost.weight &&
        file_is_wanted(profile, profile->functions[id].file, wanted))
      g_array_append_vals(functions, &(OpfChosenCode){id, {.self = selves[id], .heat = selves[id]}},
                          1);
  g_array_sort(functions, compare_chosen);
  return functions;
}
