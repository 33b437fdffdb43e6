/* Preloaded, it refuses to let a block grow large, whatever memory the machine says is free. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stddef.h>

#define LARGEST_BYTES 65536

void *realloc(void *block, size_t size);

void *realloc(void *block, size_t size)
{
  void *(*real)(void *, size_t) = dlsym(RTLD_NEXT, "realloc");
  return size > LARGEST_BYTES ? NULL : real(block, size);
}
