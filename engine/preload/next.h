/* The functions that the program would call without this library. */
#pragma once

#include <sys/types.h>

#include "preload/system.h"

typedef struct {
  void *(*malloc)(size_t size); /* set last */
  void *(*calloc)(size_t count, size_t size);
  void *(*realloc)(void *block, size_t size);
  void (*free)(void *block);
  int (*posix_memalign)(void **block, size_t alignment, size_t size);
  void *(*aligned_alloc)(size_t alignment, size_t size);
  void *(*memalign)(size_t alignment, size_t size);
  void *(*valloc)(size_t size);
  void *(*pvalloc)(size_t size);
  void *(*mmap)(void *address, size_t size, int protection, int flags, int fd, off64_t offset);
  int (*munmap)(void *address, size_t size);
  void *(*mremap)(void *address, size_t old_size, size_t size, int flags, ...);
} OpfNext;

INTERNAL extern OpfNext opf_next;

/* Looks them up. Returns false to the calls that looking them up makes. */
bool opf_next_find(void);

static inline bool opf_next_is_known(void)
{
  return LIKELY(LOAD(opf_next.malloc)) || opf_next_find();
}

/* Zeroed memory for those calls, or NULL. It is never used again. */
void *opf_early_allocate(size_t size);

#define OPF_EARLY_BYTES 4096
INTERNAL extern max_align_t opf_early_memory[OPF_EARLY_BYTES / sizeof(max_align_t)];

static inline bool opf_is_early(const void *block)
{
  return opf_range_holds((OpfRange){(uintptr_t)opf_early_memory, OPF_EARLY_BYTES},
                         (uintptr_t)block);
}
