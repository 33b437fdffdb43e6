#include "recorder/process/small-ring.h"

#include <sys/mman.h>

#include "recorder/process/ring-view.h"

#define LARGEST_RECORD 256

gboolean opf_small_ring_open(OpfSmallRing *ring, int fd, gsize size)
{
  *ring = (OpfSmallRing){fd};
  for (size = MAX(size, (gsize)getpagesize()); size >= (gsize)getpagesize() && !ring->control;
       size /= 2) {
    void *memory =
        mmap(NULL, (gsize)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    *ring = (OpfSmallRing){fd, memory == MAP_FAILED ? NULL : memory, size};
  }
  if (!ring->control)
    opf_fd_clear(&ring->fd);
  return ring->control != NULL;
}

void opf_small_ring_close(OpfSmallRing *ring)
{
  munmap(ring->control, (gsize)getpagesize() + ring->size);
  opf_fd_clear(&ring->fd);
}

static OpfRingView view_of(const OpfSmallRing *ring)
{
  return (OpfRingView){ring->control, (const guint8 *)ring->control + (gsize)getpagesize(),
                       ring->size};
}

gboolean opf_small_ring_is_empty(const OpfSmallRing *ring)
{
  OpfRingView view = view_of(ring);
  return opf_ring_view_head(&view) == opf_ring_view_tail(&view);
}

gboolean opf_small_ring_drain(OpfSmallRing *ring,
                              void (*visit)(const void *record, gsize size, gpointer data),
                              gpointer data)
{
  OpfRingView view = view_of(ring);
  guint64 head = opf_ring_view_head(&view), first = opf_ring_view_tail(&view);
  guint8 record[LARGEST_RECORD];

  for (guint64 tail = first; tail < head;) {
    struct perf_event_header header;

    opf_ring_view_copy(&view, tail, &header, sizeof header);
    if (header.size <= sizeof record) {
      opf_ring_view_copy(&view, tail, record, header.size);
      visit(record, header.size, data);
    }
    tail += MAX(header.size, sizeof header);
  }
  __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
  return head - first + LARGEST_RECORD <= ring->size;
}
