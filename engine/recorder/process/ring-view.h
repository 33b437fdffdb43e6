/* A look into a ring that another thread drains. It takes nothing out, and what it reads may be
 * overwritten once it is behind the tail. Positions count bytes from the ring's first record. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <string.h>

typedef struct {
  const struct perf_event_mmap_page *control;
  const guint8 *data;
  gsize size;
  gsize wakeup; /* how much it should hold when it is drained */
  guint32 cpu;
} OpfRingView;

static inline guint64 opf_ring_view_head(const OpfRingView *ring)
{
  return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static inline guint64 opf_ring_view_tail(const OpfRingView *ring)
{
  return __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
}

static inline void opf_ring_view_copy(const OpfRingView *ring, guint64 position, void *bytes,
                                      gsize size)
{
  gsize start = position & (ring->size - 1), before_end = MIN(ring->size - start, size);

  memcpy(bytes, ring->data + start, before_end);
  memcpy((guint8 *)bytes + before_end, ring->data, size - before_end);
}

/* The record at `position`. One that runs round the end is put together in `joined`, which has room
 * for G_MAXUINT16 bytes. */
static inline const guint8 *opf_ring_view_record(const OpfRingView *ring, guint64 position,
                                                 guint8 *joined, gsize *size)
{
  gsize start = position & (ring->size - 1);
  struct perf_event_header header;

  opf_ring_view_copy(ring, position, &header, sizeof header);
  *size = MIN(header.size, ring->size);
  if (*size <= ring->size - start)
    return ring->data + start;
  opf_ring_view_copy(ring, position, joined, *size);
  return joined;
}
