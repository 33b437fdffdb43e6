#include "preload/watched.h"

#define REGION_BYTES (((size_t)1 << OPF_WATCHED_REGION_BITS) / 64)

uint8_t *opf_watched_regions[OPF_WATCHED_REGIONS];

bool opf_watch(const void *block)
{
  uintptr_t address = (uintptr_t)block;
  uint8_t **slot = opf_watched_region(address), *region = LOAD(*slot);

  if (!region) {
    uint8_t *fresh = opf_map_zeros(REGION_BYTES);
    if (!fresh)
      return false;
    if (__atomic_compare_exchange_n(slot, &region, fresh, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST))
      region = fresh;
    else
      syscall(SYS_munmap, fresh, REGION_BYTES);
  }
  __atomic_fetch_or(&region[opf_watched_byte(address)], opf_watched_bit(address), __ATOMIC_SEQ_CST);
  return true;
}

void opf_unwatch(const void *block)
{
  uintptr_t address = (uintptr_t)block;
  uint8_t *region = LOAD(*opf_watched_region(address));

  __atomic_fetch_and(&region[opf_watched_byte(address)], (uint8_t)~opf_watched_bit(address),
                     __ATOMIC_SEQ_CST);
}
