/* The addresses of the sampled blocks, as one bit for each 8 bytes of memory. Every free() asks, so
 * there is no lock and no search, and neighbouring blocks share a cache line. */
#pragma once

#include "preload/system.h"

#define OPF_WATCHED_REGION_BITS 30
#define OPF_WATCHED_REGIONS ((size_t)1 << (sizeof(void *) == 8 ? 18 : 2))

INTERNAL extern uint8_t *opf_watched_regions[OPF_WATCHED_REGIONS];

static inline uint8_t **opf_watched_region(uintptr_t address)
{
  return &opf_watched_regions[(address >> OPF_WATCHED_REGION_BITS) % OPF_WATCHED_REGIONS];
}

static inline size_t opf_watched_byte(uintptr_t address)
{
  return address % ((uintptr_t)1 << OPF_WATCHED_REGION_BITS) / 64;
}

static inline uint8_t opf_watched_bit(uintptr_t address)
{
  return (uint8_t)(1U << (address / 8 % 8));
}

static inline bool opf_is_watched(const void *block)
{
  uintptr_t address = (uintptr_t)block;
  const uint8_t *region = LOAD(*opf_watched_region(address));

  return region && (LOAD(region[opf_watched_byte(address)]) & opf_watched_bit(address));
}

/* Returns false if there is no memory for it. */
bool opf_watch(const void *block);

/* The block must be watched. */
void opf_unwatch(const void *block);
