#include "preload/next.h"

#include <dlfcn.h>

OpfNext opf_next;
max_align_t opf_early_memory[OPF_EARLY_BYTES / sizeof(max_align_t)];

#define FIND(name) (opf_next.name = dlsym(RTLD_NEXT, #name))

/* There is only one thread yet, as making another allocates. */
bool opf_next_find(void)
{
  static volatile bool is_finding;

  if (is_finding)
    return false;
  is_finding = true;
  FIND(calloc);
  FIND(realloc);
  FIND(free);
  FIND(posix_memalign);
  FIND(aligned_alloc);
  FIND(memalign);
  FIND(valloc);
  FIND(pvalloc);
  FIND(munmap);
  FIND(mremap);
  opf_next.mmap = dlsym(RTLD_NEXT, sizeof(long) == sizeof(off64_t) ? "mmap" : "mmap64");
  STORE(opf_next.malloc, dlsym(RTLD_NEXT, "malloc"));
  return true;
}

void *opf_early_allocate(size_t size)
{
  static size_t n_used;
  size_t n_wanted = size / sizeof(max_align_t) + 1;

  if (n_wanted > OPF_EARLY_BYTES / sizeof(max_align_t) - n_used)
    return NULL;
  n_used += n_wanted;
  return &opf_early_memory[n_used - n_wanted];
}
