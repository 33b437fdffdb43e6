/* A set of strings, as a hash table. One that is static starts empty. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SET_BUCKETS 4096

typedef struct SetEntry {
  struct SetEntry *next;
  char text[];
} SetEntry;

typedef struct {
  SetEntry *buckets[SET_BUCKETS];
} Set;

static inline unsigned set_hash(const char *text)
{
  unsigned hash = 0;

  while (*text) hash = hash * 31 + (unsigned char)*text++;
  return hash;
}

/* Adds a copy of `text`, and returns true; or returns false if the set has it already. Equal
 * strings have the same hash, so only one bucket needs searching. */
static inline bool set_add(Set *set, const char *text)
{
  SetEntry **bucket = &set->buckets[set_hash(text) % SET_BUCKETS];

  for (const SetEntry *entry = *bucket; entry; entry = entry->next) {
    if (strcmp(entry->text, text) == 0) return false;
  }

  size_t size = strlen(text) + 1;
  SetEntry *entry = malloc(sizeof *entry + size);
  if (!entry) abort();
  memcpy(entry->text, text, size);
  entry->next = *bucket;
  *bucket = entry;
  return true;
}
