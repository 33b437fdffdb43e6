#include "query/annotate/site-costs.h"

#include "events/simulated.h"
#include "model/own-code.h"
#include "query/filter/rollup.h"

/* Finds the item of a key, such as a line, in an array that grows as keys turn up. */
typedef struct {
  OpfIdMap indexes;
  GArray *untils; /* for opf_expanded_is_outermost(), by item */
} Sites;

typedef struct {
  OpfSiteCosts *costs;
  const OpfExpandedStacks *stacks;
  const OpfRollup *rollup;
  Sites lines, addresses;
  guint32 *own_lines; /* by expanded stack: the item of the nearest own line, or OPF_NONE */
} Walk;

static guint32 find_site(Sites *sites, guint64 key, GArray *items, const void *blank)
{
  guint32 index = opf_id_map_get(&sites->indexes, key);

  if (index == OPF_NONE) {
    index = items->len;
    opf_id_map_set(&sites->indexes, key, index);
    g_array_append_vals(items, blank, 1);
    g_array_set_size(sites->untils, items->len);
  }
  return index;
}

static void add_expanded(const Walk *walk, guint32 expanded, Sites *sites, guint32 index,
                         OpfSiteCost *cost)
{
  cost->self += walk->rollup->self[expanded].weight;
  cost->heat += walk->rollup->self[expanded].weight;
  if (opf_expanded_is_outermost(walk->stacks, expanded,
                                &g_array_index(sites->untils, guint32, index)))
    cost->total += walk->rollup->total[expanded].weight;
}

static void add_to_line(Walk *walk, guint32 expanded)
{
  const OpfExpandedStack *row = &walk->stacks->rows[expanded];
  const OpfProfile *profile = walk->stacks->profile;
  const OpfLocation *location = &profile->locations[row->location];
  GArray *lines = walk->costs->lines;

  walk->own_lines[expanded] = walk->own_lines[row->parent];
  if (location->file != OPF_NONE && location->line != 0) {
    guint32 index = find_site(&walk->lines, opf_id_pair(location->file, location->line), lines,
                              &(OpfLineCost){location->file, location->line});
    add_expanded(walk, expanded, &walk->lines, index,
                 &g_array_index(lines, OpfLineCost, index).cost);
    if (opf_location_is_own_line(profile, location)) {
      walk->own_lines[expanded] = index;
      return;
    }
  }
  if (walk->own_lines[expanded] != OPF_NONE)
    g_array_index(lines, OpfLineCost, walk->own_lines[expanded]).cost.heat +=
        walk->rollup->self[expanded].weight;
}

static void add_to_address(Walk *walk, guint32 expanded)
{
  OpfFrameId id = walk->stacks->rows[expanded].frame;
  const OpfFrame *frame = &walk->stacks->profile->frames[id];
  GArray *addresses = walk->costs->addresses;
  guint32 index = find_site(&walk->addresses, id, addresses,
                            &(OpfAddressCost){frame->address, frame->module, id});

  add_expanded(walk, expanded, &walk->addresses, index,
               &g_array_index(addresses, OpfAddressCost, index).cost);
}

static double total_of_line(const Walk *walk, OpfLocationId id)
{
  if (id == OPF_NONE)
    return -1;
  const OpfLocation *location = &walk->stacks->profile->locations[id];
  guint32 index = opf_id_map_get(&walk->lines.indexes, opf_id_pair(location->file, location->line));
  return index == OPF_NONE ? -1 : g_array_index(walk->costs->lines, OpfLineCost, index).cost.total;
}

static double total_of_frame(const Walk *walk, OpfFrameId frame)
{
  guint32 index = opf_id_map_get(&walk->addresses.indexes, frame);
  return index == OPF_NONE
             ? -1
             : g_array_index(walk->costs->addresses, OpfAddressCost, index).cost.total;
}

static void offer_hot_site(const Walk *walk, guint32 expanded)
{
  const OpfExpandedStack *row = &walk->stacks->rows[expanded];
  OpfHotSite *hot = &walk->costs->functions[opf_expanded_function(walk->stacks, expanded)];

  if (total_of_line(walk, row->location) > total_of_line(walk, hot->location))
    hot->location = row->location;
  if (total_of_frame(walk, row->frame) > total_of_frame(walk, hot->frame))
    hot->frame = row->frame;
}

static int compare_keys(guint64 major_a, guint64 minor_a, guint64 major_b, guint64 minor_b)
{
  if (major_a != major_b)
    return major_a < major_b ? -1 : 1;
  return (minor_a > minor_b) - (minor_a < minor_b);
}

static int compare_lines(gconstpointer first, gconstpointer second)
{
  const OpfLineCost *a = first, *b = second;
  return compare_keys(a->file, a->line, b->file, b->line);
}

static int compare_addresses(gconstpointer first, gconstpointer second)
{
  const OpfAddressCost *a = first, *b = second;
  return compare_keys(a->module, a->address, b->module, b->address);
}

static void walk_stacks(OpfSiteCosts *costs)
{
  g_autoptr(OpfRollup) rollup = opf_rollup_new(costs->filter);
  g_autoptr(GArray) line_untils = g_array_new(FALSE, TRUE, sizeof(guint32));
  g_autoptr(GArray) address_untils = g_array_new(FALSE, TRUE, sizeof(guint32));
  g_autofree guint32 *own_lines = g_new(guint32, costs->filter->stacks->n_rows);
  Walk walk = {costs, costs->filter->stacks, rollup, .own_lines = own_lines};
  guint32 first = opf_rollup_next(rollup, OPF_ROOT);

  walk.lines.untils = line_untils;
  walk.addresses.untils = address_untils;
  own_lines[OPF_ROOT] = OPF_NONE;
  for (guint32 expanded = first; expanded != OPF_NONE;
       expanded = opf_rollup_next(rollup, expanded)) {
    add_to_line(&walk, expanded);
    add_to_address(&walk, expanded);
  }
  for (guint32 expanded = first; expanded != OPF_NONE; expanded = opf_rollup_next(rollup, expanded))
    offer_hot_site(&walk, expanded);
  opf_id_map_clear(&walk.lines.indexes);
  opf_id_map_clear(&walk.addresses.indexes);
}

static OpfSiteCosts *site_costs_new(const OpfFilter *filter)
{
  OpfSiteCosts *costs = g_new(OpfSiteCosts, 1);

  costs->filter = opf_filter_ref(filter);
  costs->lines = g_array_new(FALSE, FALSE, sizeof(OpfLineCost));
  costs->addresses = g_array_new(FALSE, FALSE, sizeof(OpfAddressCost));
  costs->functions = g_new(OpfHotSite, filter->profile->n_functions);
  for (OpfFunctionId function = 0; function < filter->profile->n_functions; function++)
    costs->functions[function] = (OpfHotSite){OPF_NONE, OPF_NONE};
  walk_stacks(costs);
  g_array_sort(costs->lines, compare_lines);
  g_array_sort(costs->addresses, compare_addresses);
  return costs;
}

static void site_costs_free(gpointer data)
{
  OpfSiteCosts *costs = data;

  opf_filter_unref(costs->filter);
  g_array_unref(costs->lines);
  g_array_unref(costs->addresses);
  g_free(costs->functions);
  g_free(costs);
}

/* Misses say little without the accesses or the branches that they are a share of. */
static void put_base_first(const char **names, const char *event)
{
  const OpfSimulatedEvent *misses = opf_simulated_event(event);

  for (guint i = 0; misses && misses->base && names[i]; i++) {
    if (g_str_equal(names[i], misses->base)) {
      memmove(names + 1, names, i * sizeof *names);
      names[0] = misses->base;
    }
  }
}

GPtrArray *opf_site_costs_for_events(const OpfFilter *filter, guint max_events,
                                     GCancellable *cancellable, GError **error)
{
  g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(site_costs_free);
  g_autofree const char **names = opf_event_names(filter->profile);
  g_autoptr(OpfQuery) query = opf_query_copy(filter->query);

  g_ptr_array_add(events, site_costs_new(filter));
  put_base_first(names, filter->event);
  for (guint i = 0; names[i] && events->len < max_events; i++) {
    if (g_str_equal(names[i], filter->event) || g_str_equal(names[i], OPF_EVENT_WALL_CLOCK))
      continue;
    opf_query_set_event(query, names[i]);
    g_autoptr(OpfFilter) other = opf_filter_new(filter->profile, query, cancellable, error);
    if (!other)
      return NULL;
    g_ptr_array_add(events, site_costs_new(other));
  }
  return g_steal_pointer(&events);
}

/* The index of the first item that is not below `key`. */
static guint lower_bound(GArray *items, const void *key, GCompareFunc compare)
{
  gsize item_size = g_array_get_element_size(items);
  guint low = 0, high = items->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (compare(items->data + middle * item_size, key) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

const OpfLineCost *opf_site_costs_of_file(const OpfSiteCosts *costs, OpfFileId file, guint *n_lines)
{
  guint first = lower_bound(costs->lines, &(OpfLineCost){file}, compare_lines);

  *n_lines = lower_bound(costs->lines, &(OpfLineCost){file + 1}, compare_lines) - first;
  return *n_lines > 0 ? &g_array_index(costs->lines, OpfLineCost, first) : NULL;
}

OpfSiteCost opf_site_costs_of_line(const OpfSiteCosts *costs, OpfFileId file, guint32 line)
{
  guint index;

  if (!g_array_binary_search(costs->lines, &(OpfLineCost){file, line}, compare_lines, &index))
    return (OpfSiteCost){0};
  return g_array_index(costs->lines, OpfLineCost, index).cost;
}

OpfSiteCost opf_site_costs_of_code(const OpfSiteCosts *costs, OpfModuleId module, guint64 address,
                                   guint64 size)
{
  GArray *items = costs->addresses;
  OpfSiteCost sum = {0};

  for (guint i = lower_bound(items, &(OpfAddressCost){address, module}, compare_addresses);
       i < items->len; i++) {
    const OpfAddressCost *item = &g_array_index(items, OpfAddressCost, i);
    if (item->module != module || item->address - address >= size)
      break;
    sum.self += item->cost.self;
    sum.heat += item->cost.heat;
    sum.total += item->cost.total;
  }
  /* A recursive call is at two addresses: where it was sampled, and where it returns to. */
  sum.total = MIN(sum.total, costs->filter->cost.weight);
  return sum;
}

OpfFrameId opf_site_costs_frame_of_line(const OpfSiteCosts *costs, OpfFileId file, guint32 line)
{
  const OpfProfile *profile = costs->filter->profile;
  const OpfAddressCost *best = NULL;

  for (guint i = 0; i < costs->addresses->len; i++) {
    const OpfAddressCost *item = &g_array_index(costs->addresses, OpfAddressCost, i);
    if (item->module != profile->files[file].module ||
        (best && item->cost.total <= best->cost.total))
      continue;
    for (OpfLocationId id = profile->frames[item->frame].location; id != OPF_NONE;
         id = profile->locations[id].inlined_into)
      if (profile->locations[id].file == file && profile->locations[id].line == line)
        best = item;
  }
  return best ? best->frame : OPF_NONE;
}

int opf_site_cost_compare(OpfSiteCost a, OpfSiteCost b)
{
  if (a.heat != b.heat)
    return a.heat > b.heat ? -1 : 1;
  return (a.total < b.total) - (a.total > b.total);
}
