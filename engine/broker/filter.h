/* The only filters that the broker puts on a tracepoint, as newer kernels let only root set one.
 * Each is a fixed text around a number, so no text of the caller's reaches the kernel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  OPF_FILTER_WOKEN_BY_THREAD = 1, /* the thread of this id is woken, by another thread */
  OPF_FILTER_WOKEN_BY_INTERRUPT,
  OPF_FILTER_RUNNING_HAS_BITS, /* the running thread's id has one of these bits */
} OpfEventFilterKind;

/* A filter as a request holds it; 0 is none. */
static inline uint64_t opf_event_filter(OpfEventFilterKind kind, uint32_t number)
{
  return (uint64_t)kind << 32 | number;
}

bool opf_broker_is_filter(uint64_t filter);

/* Returns `fd` with the filter on it. On failure it closes `fd`, and returns -1 with errno. An `fd`
 * of -1 is passed on. */
int opf_broker_set_filter(int fd, uint64_t filter);
