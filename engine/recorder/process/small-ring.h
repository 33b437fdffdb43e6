/* A ring for an instrument's own events, apart from those of rings.h. */
#pragma once

#include "access/access.h"
#include "base/fd.h"

typedef struct {
  OpfFd fd; /* for PERF_EVENT_IOC_SET_OUTPUT, and to wait on */
  struct perf_event_mmap_page *control;
  gsize size;
} OpfSmallRing;

/* Takes `fd`, even if it fails for lack of locked memory. `size` is a power of two, and the
 * ring is smaller if that is all there is room for. */
gboolean opf_small_ring_open(OpfSmallRing *ring, int fd, gsize size);
void opf_small_ring_close(OpfSmallRing *ring);

gboolean opf_small_ring_is_empty(const OpfSmallRing *ring);

/* Hands `visit` each record whole, and frees its room. Returns FALSE if the ring was so full that
 * some may be missing after the last. Its records must be small. */
gboolean opf_small_ring_drain(OpfSmallRing *ring,
                              void (*visit)(const void *record, gsize size, gpointer data),
                              gpointer data);
