#include "formats/sysprof/ring.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "base/fd.h"
#include "formats/sysprof/record.h"

/* The reader keeps a copy of so many bytes before its position. A writer that overtakes it first
 * passes through them, and leaves other times there. */
#define GUARD_BYTES 1024U

/* Further from any position than a record is long. */
#define UNREACHABLE_HEAD 0x7ffffff8U

typedef struct {
  guint32 head, tail;
  guint32 body_offset, body_size;
} Header;

struct OpfSysprofRing {
  int fd;
  const Header *header;
  guint32 size; /* of the body */
  guint32 head; /* where the unread records start */
  guint8 guard[GUARD_BYTES];
};

int opf_sysprof_ring_create(guint32 size)
{
  Header header = {UNREACHABLE_HEAD, 0, (guint32)getpagesize(), size};
  g_auto(OpfFd) fd = memfd_create("opflame-marks", MFD_CLOEXEC | MFD_ALLOW_SEALING);

  if (ftruncate(fd, (off_t)header.body_offset + size) != 0 ||
      pwrite(fd, &header, sizeof header, 0) != sizeof header ||
      fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
    return -1;
  return g_steal_fd(&fd);
}

int opf_sysprof_ring_open_for_writer(const char *path)
{
  g_auto(OpfFd) fd = open(path, O_RDWR | O_CLOEXEC);

  /* The lock lasts until the last descriptor and mapping that come from this opening are gone. */
  return flock(fd, LOCK_SH | LOCK_NB) == 0 ? g_steal_fd(&fd) : -1;
}

OpfSysprofRing *opf_sysprof_ring_new(int fd, guint32 size)
{
  void *header = mmap(NULL, sizeof(Header), PROT_READ, MAP_SHARED, fd, 0);
  if (header == MAP_FAILED) {
    close(fd);
    return NULL;
  }
  OpfSysprofRing *ring = g_new(OpfSysprofRing, 1);
  *ring = (OpfSysprofRing){fd, header, size};
  return ring;
}

void opf_sysprof_ring_free(OpfSysprofRing *ring)
{
  munmap((void *)ring->header, sizeof(Header));
  close(ring->fd);
  g_free(ring);
}

static guint32 read_tail(const OpfSysprofRing *ring)
{
  return __atomic_load_n(&ring->header->tail, __ATOMIC_ACQUIRE);
}

static gboolean copy_out(const OpfSysprofRing *ring, guint32 from, guint32 length, guint8 *target)
{
  guint32 first = MIN(length, ring->size - from);

  return pread(ring->fd, target, first, (off_t)getpagesize() + from) == first &&
         (first == length ||
          pread(ring->fd, target + first, length - first, getpagesize()) == length - first);
}

static guint32 step_back(const OpfSysprofRing *ring, guint32 position, guint32 length)
{
  return (position + ring->size - length) % ring->size;
}

static gboolean copy_guard(const OpfSysprofRing *ring, guint32 position, guint8 *guard)
{
  return copy_out(ring, step_back(ring, position, GUARD_BYTES), GUARD_BYTES, guard);
}

gboolean opf_sysprof_ring_read(OpfSysprofRing *ring, GByteArray *records)
{
  guint8 old_guard[GUARD_BYTES], new_guard[GUARD_BYTES] = {0};
  guint old_length = records->len;
  guint32 tail = read_tail(ring);

  if (tail >= ring->size || tail % OPF_SYSPROF_ALIGNMENT != 0)
    return FALSE;

  guint32 length = step_back(ring, tail, ring->head);
  gboolean is_whole = copy_guard(ring, tail, new_guard) && length <= ring->size - GUARD_BYTES;
  if (is_whole && length > 0) {
    g_byte_array_set_size(records, old_length + length);
    is_whole = copy_out(ring, ring->head, length, records->data + old_length);
  }
  /* This comes last, as the writer may overtake at any moment until then. */
  is_whole = is_whole && copy_guard(ring, ring->head, old_guard) &&
             memcmp(old_guard, ring->guard, GUARD_BYTES) == 0;
  if (!is_whole)
    g_byte_array_set_size(records, old_length);
  memcpy(ring->guard, new_guard, GUARD_BYTES);
  ring->head = tail;
  return is_whole;
}

gboolean opf_sysprof_ring_has_news(const OpfSysprofRing *ring)
{
  return read_tail(ring) != ring->head;
}

gboolean opf_sysprof_ring_is_abandoned(const OpfSysprofRing *ring)
{
  return flock(ring->fd, LOCK_EX | LOCK_NB) == 0;
}
