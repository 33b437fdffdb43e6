/* Stands in front of the C library's functions that allocate and map memory. */
#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "preload/next.h"
#include "preload/reports.h"

EXPORTED const char *__asan_default_options(void);

/* AddressSanitizer would refuse to start after another library. */
const char *__asan_default_options(void)
{
  return "verify_asan_link_order=0";
}

__attribute__((constructor)) static void start(void)
{
  opf_next_is_known();
  opf_report_start();
}

__attribute__((destructor)) static void end(void)
{
  opf_report_exit();
}

EXPORTED void *malloc(size_t size)
{
  if (!opf_next_is_known())
    return opf_early_allocate(size);
  return opf_report_allocation(opf_next.malloc(size), size, OPF_CALLER);
}

EXPORTED void *calloc(size_t count, size_t size)
{
  if (!opf_next_is_known())
    return count < OPF_EARLY_BYTES && size < OPF_EARLY_BYTES ? opf_early_allocate(count * size)
                                                             : NULL;
  return opf_report_allocation(opf_next.calloc(count, size), count * size, OPF_CALLER);
}

EXPORTED void free(void *block)
{
  if (UNLIKELY(opf_is_early(block)) || !opf_next_is_known())
    return;
  opf_report_free(block);
  opf_next.free(block);
}

static void *move_early_block(const void *old, size_t size)
{
  void *block = opf_next_is_known() ? opf_next.malloc(size) : opf_early_allocate(size);
  size_t room = old ? OPF_EARLY_BYTES - ((uintptr_t)old - (uintptr_t)opf_early_memory) : 0;

  return block && old ? memmove(block, old, size < room ? size : room) : block;
}

/* Only afterwards is it known whether the old block is gone. */
static void *reallocate_watched(void *old, size_t size)
{
  uint64_t released_at = opf_report_sequence();

  opf_unwatch(old);
  void *block = opf_next.realloc(old, size);
  if (block || size == 0)
    opf_report_release(old, released_at);
  else
    opf_watch(old);
  return block;
}

EXPORTED void *realloc(void *old, size_t size)
{
  if (UNLIKELY(opf_is_early(old)) || !opf_next_is_known())
    return move_early_block(old, size);
  void *block = opf_is_watched(old) ? reallocate_watched(old, size) : opf_next.realloc(old, size);
  return opf_report_allocation(block, size, OPF_CALLER);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
  int failure = opf_next_is_known() ? opf_next.posix_memalign(block, alignment, size) : ENOMEM;

  if (!failure)
    opf_report_allocation(*block, size, OPF_CALLER);
  return failure;
}

#define PASS_ON(function, size, ...)                                                               \
  (opf_next_is_known() ? opf_report_allocation(opf_next.function(__VA_ARGS__), size, OPF_CALLER)   \
                       : NULL)

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
  return PASS_ON(aligned_alloc, size, alignment, size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
  return PASS_ON(memalign, size, alignment, size);
}

EXPORTED void *valloc(size_t size)
{
  return PASS_ON(valloc, size, size);
}

EXPORTED void *pvalloc(size_t size)
{
  return PASS_ON(pvalloc, size, size);
}

static uint64_t in_whole_pages(size_t size)
{
  uint64_t page = (uint64_t)getpagesize();
  return (size + page - 1) / page * page;
}

static void report_unmapping(const void *address, size_t size, uint64_t released_at,
                             OpfHeapCaller caller)
{
  opf_report_mapping((OpfHeapRecord){.kind = OPF_HEAP_UNMAP,
                                     .address = (uintptr_t)address,
                                     .size = in_whole_pages(size),
                                     .released_at = released_at,
                                     .caller = caller});
}

/* An allocator may map memory while it starts, which is no time to look anything up. */
static void *map(void *wanted, size_t size, int protection, int flags, int fd, off64_t offset,
                 OpfHeapCaller caller)
{
  uint64_t before = opf_report_sequence();
  void *address =
      (opf_next.mmap ? opf_next.mmap : opf_raw_mmap)(wanted, size, protection, flags, fd, offset);

  if (address == MAP_FAILED)
    return address;
  if (protection & PROT_EXEC)
    STORE(opf_mappings_changed, true);
  /* The others only set addresses aside, often far more than the machine has memory for. */
  if ((flags & MAP_ANONYMOUS) && (protection & PROT_WRITE) &&
      !(flags & (MAP_NORESERVE | MAP_STACK)))
    opf_report_mapping((OpfHeapRecord){.kind = OPF_HEAP_MAP,
                                       .address = (uintptr_t)address,
                                       .size = in_whole_pages(size),
                                       .caller = caller});
  else if (flags & MAP_FIXED)
    report_unmapping(address, size, before, caller);
  return address;
}

/* The headers rename mmap() where files have 64-bit offsets. */
EXPORTED void *map_short_offset(void *wanted, size_t size, int protection, int flags, int fd,
                                long offset) __asm__("mmap");

void *map_short_offset(void *wanted, size_t size, int protection, int flags, int fd, long offset)
{
  return map(wanted, size, protection, flags, fd, offset, OPF_CALLER);
}

EXPORTED void *mmap64(void *wanted, size_t size, int protection, int flags, int fd, off64_t offset)
{
  return map(wanted, size, protection, flags, fd, offset, OPF_CALLER);
}

EXPORTED int munmap(void *address, size_t size)
{
  uint64_t before = opf_report_sequence();
  int result =
      opf_next.munmap ? opf_next.munmap(address, size) : (int)syscall(SYS_munmap, address, size);

  if (result == 0)
    report_unmapping(address, size, before, OPF_CALLER);
  return result;
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
  uint64_t before = opf_report_sequence();
  va_list arguments;

  va_start(arguments, flags);
  void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
  va_end(arguments);
  void *address = opf_next.mremap ? opf_next.mremap(old, old_size, size, flags, wanted)
                                  : (void *)syscall(SYS_mremap, old, old_size, size, flags, wanted);
  if (address != MAP_FAILED)
    opf_report_mapping((OpfHeapRecord){.kind = OPF_HEAP_REMAP,
                                       .address = (uintptr_t)address,
                                       .size = in_whole_pages(size),
                                       .released_at = before,
                                       .old_address = (uintptr_t)old,
                                       .old_size = in_whole_pages(old_size),
                                       .caller = OPF_CALLER});
  return address;
}
