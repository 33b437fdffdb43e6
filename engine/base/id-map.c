#include "base/id-map.h"

#include <string.h>

#define FIRST_SLOTS 32

static void grow(OpfIdMap *map)
{
  OpfIdMap old = *map;
  gsize n_slots = old.slots ? (old.mask + 1) * 2 : FIRST_SLOTS;

  map->slots = g_new(OpfIdMapSlot, n_slots);
  map->mask = n_slots - 1;
  memset(map->slots, 0xff, n_slots * sizeof *map->slots);
  for (gsize i = 0; old.slots && i <= old.mask; i++) {
    const OpfIdMapSlot *slot = &old.slots[i];
    if (slot->value != OPF_NONE)
      *opf_id_map_probe(map, opf_id_pair(slot->key_high, slot->key_low)) = *slot;
  }
  g_free(old.slots);
}

void opf_id_map_set(OpfIdMap *map, guint64 key, guint32 value)
{
  if (map->length * 3 >= map->mask * 2)
    grow(map);
  OpfIdMapSlot *slot = opf_id_map_probe(map, key);
  map->length += slot->value == OPF_NONE;
  *slot = (OpfIdMapSlot){(guint32)key, (guint32)(key >> 32), value};
}

void opf_id_map_clear(OpfIdMap *map)
{
  g_free(map->slots);
  *map = (OpfIdMap){0};
}
