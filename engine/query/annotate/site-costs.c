#include "query/annotate/site-costs.h"

#include "events/simulated.h"
#include "model/own-code.h"
#include "query/filter/rollup.h"
#include "query/live/live-filter.h"
#include "query/live/running.h"

/* An array of items, such as lines, that grows as their keys turn up. */
typedef struct {
  GArray *items;
  OpfIdMap indexes;
  GArray *untils; /* for opf_expanded_is_outermost(), by item */
} Sites;

/* All that adds up over several filters. */
typedef struct {
  Sites lines, addresses;
  Sites places; /* of OpfHotSite: each location with each frame that it was seen in */
} Sums;

typedef struct {
  Sums *sums;
  const OpfExpandedStacks *stacks;
  const OpfRollup *rollup;
  guint32 *own_lines; /* by expanded stack: the item of the nearest own line, or OPF_NONE */
} Walk;

static Sites sites_of(GArray *items, OpfIdMap indexes)
{
  return (Sites){items, indexes, g_array_new(FALSE, TRUE, sizeof(guint32))};
}

static Sites sites_new(guint item_size)
{
  return sites_of(g_array_new(FALSE, FALSE, item_size), (OpfIdMap){0});
}

static Sites sites_copy(const Sites *sites)
{
  return sites_of(g_array_copy(sites->items), opf_id_map_copy(&sites->indexes));
}

static void sites_clear(Sites *sites)
{
  g_array_unref(sites->items);
  opf_id_map_clear(&sites->indexes);
  g_array_unref(sites->untils);
}

static void sites_rewind(Sites *sites)
{
  g_array_set_size(g_array_set_size(sites->untils, 0), sites->items->len);
}

static gpointer sums_new(void)
{
  Sums sums = {sites_new(sizeof(OpfLineCost)), sites_new(sizeof(OpfAddressCost)),
               sites_new(sizeof(OpfHotSite))};
  return g_memdup2(&sums, sizeof sums);
}

static void sums_free(gpointer data)
{
  g_autofree Sums *sums = data;

  sites_clear(&sums->lines);
  sites_clear(&sums->addresses);
  sites_clear(&sums->places);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sums, sums_free)

static guint32 find_site(Sites *sites, guint64 key, const void *blank)
{
  guint32 index = opf_id_map_get(&sites->indexes, key);

  if (index == OPF_NONE) {
    index = sites->items->len;
    opf_id_map_set(&sites->indexes, key, index);
    g_array_append_vals(sites->items, blank, 1);
    g_array_set_size(sites->untils, sites->items->len);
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
  GArray *lines = walk->sums->lines.items;

  walk->own_lines[expanded] = walk->own_lines[row->parent];
  if (location->file != OPF_NONE && location->line != 0) {
    guint32 index = find_site(&walk->sums->lines, opf_id_pair(location->file, location->line),
                              &(OpfLineCost){location->file, location->line});
    add_expanded(walk, expanded, &walk->sums->lines, index,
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
  GArray *addresses = walk->sums->addresses.items;
  guint32 index =
      find_site(&walk->sums->addresses, id, &(OpfAddressCost){frame->address, frame->module, id});

  add_expanded(walk, expanded, &walk->sums->addresses, index,
               &g_array_index(addresses, OpfAddressCost, index).cost);
}

static void add_filter(Sums *sums, const OpfFilter *filter)
{
  g_autoptr(OpfRollup) rollup = opf_rollup_new(filter);
  g_autofree guint32 *own_lines = g_new(guint32, filter->stacks->n_rows);
  Walk walk = {sums, filter->stacks, rollup, own_lines};

  sites_rewind(&sums->lines);
  sites_rewind(&sums->addresses);
  own_lines[OPF_ROOT] = OPF_NONE;
  for (guint32 expanded = OPF_ROOT; (expanded = opf_rollup_next(rollup, expanded)) != OPF_NONE;) {
    const OpfExpandedStack *row = &filter->stacks->rows[expanded];

    add_to_line(&walk, expanded);
    add_to_address(&walk, expanded);
    find_site(&sums->places, opf_id_pair(row->location, row->frame),
              &(OpfHotSite){row->location, row->frame});
  }
}

static gboolean add_batch(gpointer sums, const OpfBatch *batch, GError **error)
{
  g_autoptr(OpfFilter) filter = opf_batch_filter(batch, error);

  if (filter)
    add_filter(sums, filter);
  return filter != NULL;
}

static gboolean add_recent(gpointer data, const OpfBatch *recent, GError **error)
{
  const Sums *settled = data;
  Sums copy = {sites_copy(&settled->lines), sites_copy(&settled->addresses),
               sites_copy(&settled->places)};
  Sums **result = recent->data;

  *result = g_memdup2(&copy, sizeof copy);
  return add_batch(*result, recent, error);
}

static Sums *add_up(const OpfFilter *filter, GCancellable *cancellable, GError **error)
{
  static const OpfRunningQuery adding = {"sites", sums_new, sums_free, add_batch, add_recent};
  g_autoptr(Sums) sums = NULL;

  if (!filter->memo)
    add_filter(sums = sums_new(), filter);
  else if (!opf_running_query_ask(&adding, (OpfAsking){filter, &sums}, cancellable, error))
    return NULL;
  return g_steal_pointer(&sums);
}

static double total_of_line(const Sums *sums, const OpfProfile *profile, OpfLocationId id)
{
  if (id == OPF_NONE)
    return -1;
  const OpfLocation *location = &profile->locations[id];
  guint32 index = opf_id_map_get(&sums->lines.indexes, opf_id_pair(location->file, location->line));
  return index == OPF_NONE ? -1 : g_array_index(sums->lines.items, OpfLineCost, index).cost.total;
}

static double total_of_frame(const Sums *sums, OpfFrameId frame)
{
  guint32 index = opf_id_map_get(&sums->addresses.indexes, frame);
  return index == OPF_NONE ? -1
                           : g_array_index(sums->addresses.items, OpfAddressCost, index).cost.total;
}

static OpfHotSite *find_hot_sites(const Sums *sums, const OpfProfile *profile)
{
  OpfHotSite *functions = g_new(OpfHotSite, profile->n_functions);

  for (OpfFunctionId function = 0; function < profile->n_functions; function++)
    functions[function] = (OpfHotSite){OPF_NONE, OPF_NONE};
  for (guint i = 0; i < sums->places.items->len; i++) {
    OpfHotSite place = g_array_index(sums->places.items, OpfHotSite, i);
    OpfHotSite *hot = &functions[profile->locations[place.location].function];

    if (total_of_line(sums, profile, place.location) > total_of_line(sums, profile, hot->location))
      hot->location = place.location;
    if (total_of_frame(sums, place.frame) > total_of_frame(sums, hot->frame))
      hot->frame = place.frame;
  }
  return functions;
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

static gboolean add_event(GPtrArray *events, const OpfFilter *filter, GCancellable *cancellable,
                          GError **error)
{
  g_autoptr(Sums) sums = add_up(filter, cancellable, error);
  if (!sums)
    return FALSE;

  OpfSiteCosts costs = {opf_filter_ref(filter), g_array_ref(sums->lines.items),
                        g_array_ref(sums->addresses.items), find_hot_sites(sums, filter->profile)};
  g_array_sort(costs.lines, compare_lines);
  g_array_sort(costs.addresses, compare_addresses);
  g_ptr_array_add(events, g_memdup2(&costs, sizeof costs));
  return TRUE;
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

  if (!add_event(events, filter, cancellable, error))
    return NULL;
  put_base_first(names, filter->event);
  for (guint i = 0; names[i] && events->len < max_events; i++) {
    if (g_str_equal(names[i], filter->event) || g_str_equal(names[i], OPF_EVENT_WALL_CLOCK))
      continue;
    g_autoptr(OpfFilter) other = opf_filter_new_for_event(filter, names[i], cancellable, error);
    if (!other || !add_event(events, other, cancellable, error))
      return NULL;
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
