#include "perf/address-space.h"

struct OpfAddressSpace {
  grefcount references;
  GArray *maps; /* sorted, and without overlaps */
};

OpfAddressSpace *opf_address_space_share(OpfAddressSpace *space)
{
  if (space)
    g_ref_count_inc(&space->references);
  return space;
}

void opf_address_space_clear(OpfAddressSpace **space)
{
  if (*space && g_ref_count_dec(&(*space)->references)) {
    g_array_unref((*space)->maps);
    g_free(*space);
  }
  *space = NULL;
}

guint opf_address_space_count(const OpfAddressSpace *space)
{
  return space ? space->maps->len : 0;
}

static GArray *own_maps(OpfAddressSpace **space)
{
  if (!*space || !g_ref_count_compare(&(*space)->references, 1)) {
    OpfAddressSpace *own = g_new(OpfAddressSpace, 1);
    g_ref_count_init(&own->references);
    own->maps = *space ? g_array_copy((*space)->maps) : g_array_new(FALSE, FALSE, sizeof(OpfMap));
    opf_address_space_clear(space);
    *space = own;
  }
  return (*space)->maps;
}

static guint first_ending_after(const GArray *maps, guint64 address)
{
  guint low = 0, high = maps->len;

  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (g_array_index(maps, OpfMap, middle).end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static OpfMap part_of(const OpfMap *map, guint64 start, guint64 end)
{
  return (OpfMap){start, end, map->offset + (start - map->start), map->image,
                  .replaced = map->replaced};
}

void opf_address_space_map(OpfAddressSpace **space, const OpfMap *map)
{
  if (map->end <= map->start)
    return;
  GArray *maps = own_maps(space);
  const OpfMap *old = (const OpfMap *)maps->data;
  guint first = first_ending_after(maps, map->start), last = first;
  OpfMap pieces[3];
  guint n_pieces = 0;

  while (last < maps->len && old[last].start < map->end)
    last++;
  if (last > first && old[first].start < map->start)
    pieces[n_pieces++] = part_of(&old[first], old[first].start, map->start);
  pieces[n_pieces] = *map;
  if (!map->image && last > first && old[first].start <= map->start && old[first].end >= map->end &&
      (old[first].image || old[first].replaced)) {
    pieces[n_pieces].replaced = old[first].image ?: old[first].replaced;
    pieces[n_pieces].offset = old[first].offset + (map->start - old[first].start);
  }
  n_pieces++;
  if (last > first && old[last - 1].end > map->end)
    pieces[n_pieces++] = part_of(&old[last - 1], map->end, old[last - 1].end);
  if (last > first)
    g_array_remove_range(maps, first, last - first);
  g_array_insert_vals(maps, first, pieces, n_pieces);
}

OpfMap *opf_address_space_find(OpfAddressSpace *space, guint64 address)
{
  if (!space)
    return NULL;
  guint index = first_ending_after(space->maps, address);
  if (index == space->maps->len)
    return NULL;
  OpfMap *map = &g_array_index(space->maps, OpfMap, index);
  return map->start <= address ? map : NULL;
}

OpfMap *opf_address_space_find_before(OpfAddressSpace *space, guint64 address)
{
  guint index = space ? first_ending_after(space->maps, address) : 0;
  return index > 0 ? &g_array_index(space->maps, OpfMap, index - 1) : NULL;
}
