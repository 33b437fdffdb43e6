/* Tells the recorder what the program does with its heap. All of these keep errno. */
#pragma once

#include "preload/sampler.h"
#include "preload/watched.h"

/* On AArch64, clang's __builtin_dwarf_cfa() gives the frame pointer instead. */
#if defined(__clang__) && defined(__aarch64__)
#define OPF_CALLERS_SP __builtin_sponentry()
#else
#define OPF_CALLERS_SP __builtin_dwarf_cfa()
#endif

/* The code that called the function in which this is written. */
#define OPF_CALLER                                                                                 \
  ((OpfHeapCaller){*(const uintptr_t *)__builtin_frame_address(0), (uintptr_t)OPF_CALLERS_SP,      \
                   (uintptr_t)__builtin_return_address(0)})

INTERNAL extern PER_THREAD const void *opf_last_block;
/* While this is set, the thread's allocations are the library's own. */
INTERNAL extern PER_THREAD bool opf_is_busy;
/* The loader, if the recorder wants to hear of mappings. It allocates after each one it makes. */
INTERNAL extern OpfRange opf_loader;
INTERNAL extern bool opf_mappings_changed;

/* Connects to the recorder, unless an early allocation has done so. */
void opf_report_start(void);
void opf_report_exit(void);

void opf_report_sample(const void *block, size_t size, uintptr_t fp, uintptr_t sp, uintptr_t pc);

/* Call it after the allocator, and pass on what it returns, which may be NULL. */
static inline void *opf_report_allocation(void *block, size_t size, OpfHeapCaller caller)
{
  opf_last_block = block;
  if (UNLIKELY(opf_range_holds(opf_loader, caller.pc)))
    STORE(opf_mappings_changed, true);
  if (LIKELY(block) && UNLIKELY(!opf_sampler_passes_over(caller, size ? size : 1)))
    opf_report_sample(block, size, caller.fp, caller.sp, caller.pc);
  return block;
}

/* The present point in the order of all records, for OpfHeapRecord's `released_at`. */
uint64_t opf_report_sequence(void);

/* For a block that is no longer watched. */
void opf_report_release(const void *block, uint64_t released_at);

void opf_report_watched_free(const void *block);

/* Call it before the allocator. */
static inline void opf_report_free(const void *block)
{
  if (UNLIKELY(opf_is_watched(block)))
    opf_report_watched_free(block);
}

/* Takes a record of a mapping, with its caller. */
void opf_report_mapping(OpfHeapRecord record);
