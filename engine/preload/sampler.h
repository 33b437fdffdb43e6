/* Chooses the allocations to record.
 *
 * The allocations of a thread are sorted into strata by their caller, the stack's depth and their
 * size. A stratum's bytes are cut into cells, and the block that holds one random byte of a cell
 * stands for the whole cell. Blocks as large as a cell are all recorded. Each stratum has its own
 * size of cell, so a small leak is measured well beside a loop that allocates gigabytes. */
#pragma once

#include "preload/protocol.h"
#include "preload/system.h"

#define OPF_STRATUM_BITS 11

typedef struct {
  int64_t left;   /* up to the chosen byte */
  uint64_t cell;  /* the size of the cell that has that byte; 0 before the first allocation */
  uint64_t rest;  /* of the cell, after that byte */
  uint64_t bytes; /* so far */
} OpfStratum;

/* The calling thread's strata, or NULL before it has any. */
INTERNAL extern PER_THREAD OpfStratum *opf_strata;

static inline OpfStratum *opf_stratum_of(OpfHeapCaller caller, size_t size)
{
  /* Counting the leading zeros would be slower on some processors. */
  uint64_t size_class = (size > 32) + (size > 128) + (size > 512) + (size > 2048);
  uint64_t key = (caller.pc << 16) + caller.sp + (size_class << 40);

  return &opf_strata[key * 0x9e3779b97f4a7c15U >> (64 - OPF_STRATUM_BITS)];
}

/* Counts a block of one byte or more. Unless this returns true, call opf_sampler_weigh(). */
static inline bool opf_sampler_passes_over(OpfHeapCaller caller, size_t size)
{
  if (UNLIKELY(!opf_strata))
    return false;
  OpfStratum *stratum = opf_stratum_of(caller, size);
  return size < stratum->cell && (stratum->left -= (int64_t)size) > 0;
}

bool opf_sampler_init(void);

/* The bytes that the block stands for, or 0 if it is not to be recorded. */
uint64_t opf_sampler_weigh(OpfHeapHeader *header, OpfHeapCaller caller, size_t size);
