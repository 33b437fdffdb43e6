/* A flat hash table from 64-bit keys to 32-bit indexes, for the paths that run once a frame,
 * where GHashTable's indirect calls and boxed keys cost too much. Nothing is ever removed. */
#pragma once

#include <glib.h>

/* No index: the value of a missing key, and of a row's unused reference. */
#define OPF_NONE G_MAXUINT32

typedef struct {
  guint32 key_low, key_high;
  guint32 value;
} OpfIdMapSlot;

/* All zeros is an empty map. */
typedef struct {
  OpfIdMapSlot *slots;
  gsize mask;
  gsize length;
} OpfIdMap;

static inline guint64 opf_id_pair(guint32 high, guint32 low)
{
  return (guint64)high << 32 | low;
}

static inline guint64 opf_hash_mix(guint64 key)
{
  key = (key ^ key >> 32) * 0x9e3779b97f4a7c15U;
  return key ^ key >> 29;
}

static inline OpfIdMapSlot *opf_id_map_probe(const OpfIdMap *map, guint64 key)
{
  for (gsize i = opf_hash_mix(key);; i++) {
    OpfIdMapSlot *slot = &map->slots[i & map->mask];
    if (slot->value == OPF_NONE || opf_id_pair(slot->key_high, slot->key_low) == key)
      return slot;
  }
}

/* The value of `key`, or OPF_NONE. */
static inline guint32 opf_id_map_get(const OpfIdMap *map, guint64 key)
{
  return map->slots ? opf_id_map_probe(map, key)->value : OPF_NONE;
}

/* Adds or replaces. `value` is not OPF_NONE. */
void opf_id_map_set(OpfIdMap *map, guint64 key, guint32 value);

void opf_id_map_clear(OpfIdMap *map);

static inline OpfIdMap opf_id_map_copy(const OpfIdMap *map)
{
  return (OpfIdMap){g_memdup2(map->slots, (map->mask + 1) * sizeof *map->slots), map->mask,
                    map->length};
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfIdMap, opf_id_map_clear)
