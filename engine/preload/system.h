/* What all parts of the library need. They make system calls directly, because the C library's
 * functions may be cancelled, or replaced by the program with ones that allocate. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define EXPORTED __attribute__((visibility("default")))
#define INTERNAL __attribute__((visibility("hidden")))
/* The other kinds of thread-local storage allocate when they are first used. */
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define ADD(place, value) __atomic_fetch_add(&(place), (value), __ATOMIC_SEQ_CST)

/* No system has smaller ones. */
#define SMALLEST_PAGE ((uintptr_t)4096)

#ifdef SYS_mmap2
#define SYS_MMAP SYS_mmap2
#define MMAP_OFFSET_UNIT 4096
#else
#define SYS_MMAP SYS_mmap
#define MMAP_OFFSET_UNIT 1
#endif

typedef struct {
  uintptr_t start, size;
} OpfRange;

static inline bool opf_range_holds(OpfRange range, uintptr_t address)
{
  return address - range.start < range.size;
}

static inline void *opf_raw_mmap(void *address, size_t size, int protection, int flags, int fd,
                                 int64_t offset)
{
  return (void *)syscall(SYS_MMAP, address, size, (long)protection, (long)flags, (long)fd,
                         (long)(offset / MMAP_OFFSET_UNIT));
}

/* Zeros that cost nothing until they are written, or NULL. */
static inline void *opf_map_zeros(size_t size)
{
  void *memory = opf_raw_mmap(NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    return NULL;
  syscall(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
  return memory;
}

/* The same, but a forked child finds zeros there again, however it was forked. */
static inline void *opf_map_wiped_by_fork(size_t size)
{
  void *memory = opf_map_zeros(size);
  return memory && syscall(SYS_madvise, memory, size, MADV_WIPEONFORK) == 0 ? memory : NULL;
}
