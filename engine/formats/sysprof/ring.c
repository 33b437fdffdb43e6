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
  guint32 size;                 /* of the body */
  guint32 head;                 /* where the unread records start */
  gboolean first_may_be_spoilt; /* the record at `head` */
  guint8 guard[GUARD_BYTES];    /* as spoil() leaves it */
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

/* Makes each 32-bit word an impossible id of a counter. A record's length is in none of these
 * bytes.
 */
static void spoil(guint8 *bytes, gsize length)
{
  for (gsize i = sizeof(guint32) - 1; i < length; i += sizeof(guint32))
    bytes[i] = OPF_SYSPROF_SPOILT_BYTE;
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
  spoil(ring->guard, GUARD_BYTES);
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

/* The mapping is brief, so that the rings do not count in the reader's resident size. */
static void spoil_in_ring(const OpfSysprofRing *ring, guint32 from, guint32 length)
{
  guint32 first = MIN(length, ring->size - from);
  guint8 *body =
      mmap(NULL, ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, getpagesize());

  if (body == MAP_FAILED)
    return;
  spoil(body + from, first);
  spoil(body, length - first);
  munmap(body, ring->size);
}

static gboolean copy_guard(const OpfSysprofRing *ring, guint32 position, guint8 *guard)
{
  gboolean is_read = copy_out(ring, step_back(ring, position, GUARD_BYTES), GUARD_BYTES, guard);

  spoil(guard, GUARD_BYTES);
  return is_read;
}

static gboolean is_position(const OpfSysprofRing *ring, guint32 position)
{
  return position < ring->size && position % OPF_SYSPROF_ALIGNMENT == 0;
}

static gboolean move_out(OpfSysprofRing *ring, guint32 tail, GByteArray *records)
{
  guint8 old_guard[GUARD_BYTES], new_guard[GUARD_BYTES] = {0};
  guint32 length = step_back(ring, tail, ring->head);
  guint old_length = records->len;

  if (length > ring->size - GUARD_BYTES || !copy_guard(ring, tail, new_guard))
    return FALSE;
  if (length > 0) {
    g_byte_array_set_size(records, old_length + length);
    if (!copy_out(ring, ring->head, length, records->data + old_length))
      return FALSE;
    spoil_in_ring(ring, ring->head, length);
  }
  /* This comes last, as the writer may overtake at any moment until then. */
  if (!copy_guard(ring, ring->head, old_guard) || memcmp(old_guard, ring->guard, GUARD_BYTES) != 0)
    return FALSE;
  memcpy(ring->guard, new_guard, GUARD_BYTES);
  ring->head = tail;
  return TRUE;
}

/* The writer has left old records everywhere, and may be in the middle of a new one. */
static void start_afresh(OpfSysprofRing *ring)
{
  spoil_in_ring(ring, 0, ring->size);
  guint32 tail = read_tail(ring);
  if (is_position(ring, tail))
    ring->head = tail;
  copy_guard(ring, ring->head, ring->guard);
  ring->first_may_be_spoilt = TRUE;
}

gboolean opf_sysprof_ring_read(OpfSysprofRing *ring, GByteArray *records)
{
  guint old_length = records->len;
  guint32 tail = read_tail(ring);

  if (!is_position(ring, tail))
    return FALSE;
  if (!move_out(ring, tail, records)) {
    g_byte_array_set_size(records, old_length);
    start_afresh(ring);
    return FALSE;
  }
  if (ring->first_may_be_spoilt && records->len > old_length) {
    OpfCursor added = opf_cursor(records->data + old_length, records->len - old_length);
    opf_sysprof_next_record(&added, &(OpfSysprofRecord){0});
    g_byte_array_remove_range(records, old_length,
                              records->len - old_length - (guint)opf_cursor_left(&added));
    ring->first_may_be_spoilt = FALSE;
  }
  return TRUE;
}

gboolean opf_sysprof_ring_has_news(const OpfSysprofRing *ring)
{
  return read_tail(ring) != ring->head;
}

gboolean opf_sysprof_ring_is_abandoned(const OpfSysprofRing *ring)
{
  return flock(ring->fd, LOCK_EX | LOCK_NB) == 0;
}
