/* Why the resident size is far from the size of the heap. */
#pragma once

#include "query/memory/heap-history.h"

/* In bytes. A part is 0 unless it is worth a mention. */
typedef struct {
  double resident;
  double unwritten; /* of the heap, which takes no room yet */
  double files;     /* code, mapped files and shared memory */
  double kept;      /* freed before, and not given back to the system */
  double other;     /* the allocator's own use, stacks, variables, and heaps that are not seen */
} OpfMemoryGap;

/* Returns FALSE if there is no large gap at `time`, or nothing is known of it. */
gboolean opf_memory_gap_at(const OpfHeapHistory *history, guint64 time, OpfMemoryGap *gap);
