#include "recorder/process/small-ring.h"

#include <sys/mman.h>

#define LARGEST_RECORD 256

static gsize page_size(void)
{
  return (gsize)sysconf(_SC_PAGESIZE);
}

gboolean opf_small_ring_open(OpfSmallRing *ring, int fd, gsize size)
{
  *ring = (OpfSmallRing){fd};
  for (size = MAX(size, page_size()); size >= page_size() && !ring->control; size /= 2) {
    void *memory = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    *ring = (OpfSmallRing){fd, memory == MAP_FAILED ? NULL : memory, size};
  }
  if (!ring->control)
    opf_fd_clear(&ring->fd);
  return ring->control != NULL;
}

void opf_small_ring_close(OpfSmallRing *ring)
{
  munmap(ring->control, page_size() + ring->size);
  opf_fd_clear(&ring->fd);
}

static guint64 head_of(const OpfSmallRing *ring)
{
  return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

gboolean opf_small_ring_is_empty(const OpfSmallRing *ring)
{
  return head_of(ring) == ring->control->data_tail;
}

gboolean opf_small_ring_drain(OpfSmallRing *ring,
                              void (*visit)(const void *record, gsize size, gpointer data),
                              gpointer data)
{
  const guint8 *bytes = (const guint8 *)ring->control + page_size();
  guint64 head = head_of(ring), first = ring->control->data_tail;
  guint8 record[LARGEST_RECORD];

  for (guint64 tail = first; tail < head;) {
    gsize offset = tail % ring->size;
    struct perf_event_header header;

    memcpy(&header, bytes + offset, sizeof header);
    if (header.size <= sizeof record) {
      gsize before_end = MIN(header.size, ring->size - offset);
      memcpy(record, bytes + offset, before_end);
      memcpy(record + before_end, bytes, header.size - before_end);
      visit(record, header.size, data);
    }
    tail += MAX(header.size, sizeof header);
  }
  __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
  return head - first + LARGEST_RECORD <= ring->size;
}
