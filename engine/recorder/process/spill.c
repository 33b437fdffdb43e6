#include "recorder/process/spill.h"

#include "base/limits.h"
#include "base/units.h"
#include "recorder/process/scheduling.h"

/* A ring is looked at so often in its lifetime, and is emptied once it holds such a part. */
#define PARTS 4
#define SHORTEST_REST (2 * OPF_NS_PER_MS)
/* About a second of one CPU's samples. */
#define LARGEST_SPILL (16 * OPF_MIB)

struct OpfSpill {
  GMutex lock;
  OpfRingView ring;
  gsize record_size;
  GByteArray *bytes; /* the records just before the ring's tail */
};

struct OpfSpiller {
  GMutex lock;
  GCond wish;
  GPtrArray *spills;
  gint64 rest_us;
  gboolean ends;
  GThread *thread; /* or NULL */
};

static void set_tail(const OpfSpill *spill, guint64 position)
{
  struct perf_event_mmap_page *control = (struct perf_event_mmap_page *)spill->ring.control;
  __atomic_store_n(&control->data_tail, position, __ATOMIC_RELEASE);
}

static gboolean may_have_dropped(const OpfSpill *spill, guint64 tail)
{
  return opf_ring_view_head(&spill->ring) - tail + 2 * spill->record_size > spill->ring.size;
}

/* A ring that may have dropped a record is left for its reader, which must find it full. */
static void empty_ring(OpfSpill *spill)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spill->lock);
  guint64 tail = opf_ring_view_tail(&spill->ring);
  gsize held = opf_ring_view_head(&spill->ring) - tail;
  guint length = spill->bytes->len;

  if (held < spill->ring.size / PARTS || may_have_dropped(spill, tail) ||
      length + held > LARGEST_SPILL)
    return;
  g_byte_array_set_size(spill->bytes, length + (guint)held);
  opf_ring_view_copy(&spill->ring, tail, spill->bytes->data + length, held);
  if (may_have_dropped(spill, tail))
    g_byte_array_set_size(spill->bytes, length);
  else
    set_tail(spill, tail + held);
}

static gpointer watch_rings(gpointer data)
{
  OpfSpiller *spiller = data;
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spiller->lock);

  opf_ask_to_preempt();
  while (!spiller->ends) {
    for (guint i = 0; i < spiller->spills->len; i++)
      empty_ring(spiller->spills->pdata[i]);
    g_cond_wait_until(&spiller->wish, &spiller->lock, g_get_monotonic_time() + spiller->rest_us);
  }
  return NULL;
}

static void free_spill(gpointer data)
{
  OpfSpill *spill = data;

  g_byte_array_unref(spill->bytes);
  g_mutex_clear(&spill->lock);
  g_free(spill);
}

OpfSpiller *opf_spiller_new(guint64 lifetime)
{
  OpfSpiller *spiller = g_new0(OpfSpiller, 1);

  g_mutex_init(&spiller->lock);
  g_cond_init(&spiller->wish);
  spiller->spills = g_ptr_array_new_with_free_func(free_spill);
  spiller->rest_us = (gint64)(MAX(lifetime / PARTS, SHORTEST_REST) / OPF_NS_PER_US);
  spiller->thread = g_thread_try_new("spiller", watch_rings, spiller, NULL);
  return spiller;
}

void opf_spiller_free(OpfSpiller *spiller)
{
  g_mutex_lock(&spiller->lock);
  spiller->ends = TRUE;
  g_cond_signal(&spiller->wish);
  g_mutex_unlock(&spiller->lock);
  g_clear_pointer(&spiller->thread, g_thread_join);
  g_ptr_array_unref(spiller->spills);
  g_cond_clear(&spiller->wish);
  g_mutex_clear(&spiller->lock);
  g_free(spiller);
}

OpfSpill *opf_spiller_add(OpfSpiller *spiller, OpfRingView ring, gsize record_size)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spiller->lock);
  OpfSpill *spill = g_new(OpfSpill, 1);

  *spill = (OpfSpill){.ring = ring, .record_size = record_size, .bytes = g_byte_array_new()};
  g_mutex_init(&spill->lock);
  g_ptr_array_add(spiller->spills, spill);
  return spill;
}

void opf_spill_read(OpfSpill *spill, guint64 position, void *bytes, gsize size)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spill->lock);
  guint64 tail = opf_ring_view_tail(&spill->ring);

  if (position >= tail)
    opf_ring_view_copy(&spill->ring, position, bytes, size);
  else
    memcpy(bytes, spill->bytes->data + spill->bytes->len - (tail - position),
           MIN(size, tail - position));
}

guint64 opf_spill_release(OpfSpill *spill, guint64 position)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spill->lock);
  guint64 tail = opf_ring_view_tail(&spill->ring);

  if (position >= tail) {
    set_tail(spill, position);
    g_free(g_byte_array_steal(spill->bytes, NULL));
  } else if (tail - position < spill->bytes->len / 2) {
    g_byte_array_remove_range(spill->bytes, 0, spill->bytes->len - (guint)(tail - position));
  }
  return tail;
}
