#include "formats/pager.h"

#include <sys/mman.h>

#include "base/limits.h"
#include "base/worker.h"

#define STEP_BYTES (2 * OPF_MIB)
#define KEPT_BYTES (4 * OPF_MIB)
#define FETCHED_BYTES (6 * OPF_MIB)
/* The kernel maps at least this much at a fault. */
#define FAULTED_BYTES (64 * OPF_KIB)
#define WORTH_A_THREAD (64 * OPF_MIB)

typedef struct {
  gsize from, to;
} Range;

struct OpfPager {
  GBytes *mapping;
  gsize kept, released;
  GThreadPool *thread; /* or NULL */

  gint is_busy; /* the two ranges are the thread's meanwhile */
  Range to_fetch, to_release;
};

static void give_back(const OpfPager *pager, Range range)
{
  gsize size;
  char *start = (char *)g_bytes_get_data(pager->mapping, &size);

  range = (Range){range.from - range.from % STEP_BYTES, MIN(range.to, size)};
  if (range.to > range.from)
    madvise(start + range.from, range.to - range.from, MADV_DONTNEED);
}

/* MADV_POPULATE_READ would visit every page, which takes longer than mapping them. */
static void fetch(const OpfPager *pager, Range range)
{
  gsize size;
  const volatile guint8 *start = g_bytes_get_data(pager->mapping, &size);

  for (gsize at = range.from; at < MIN(range.to, size); at += FAULTED_BYTES)
    (void)start[at];
}

static void turn_pages(gpointer item, gpointer unused)
{
  OpfPager *pager = item;

  fetch(pager, pager->to_fetch);
  give_back(pager, pager->to_release);
  g_atomic_int_set(&pager->is_busy, FALSE);
}

OpfPager *opf_pager_new(GBytes *mapping)
{
  OpfPager *pager = g_new0(OpfPager, 1);

  pager->mapping = g_bytes_ref(mapping);
  pager->kept = KEPT_BYTES;
  if (g_bytes_get_size(mapping) >= WORTH_A_THREAD && g_get_num_processors() > 1)
    pager->thread = opf_worker_new(turn_pages, NULL);
  return pager;
}

void opf_pager_free(OpfPager *pager)
{
  if (pager->thread)
    g_thread_pool_free(pager->thread, FALSE, TRUE);
  g_bytes_unref(pager->mapping);
  g_free(pager);
}

void opf_pager_keep_more(OpfPager *pager, gsize size)
{
  pager->kept = KEPT_BYTES + size - size % STEP_BYTES;
}

void opf_pager_advance(OpfPager *pager, gsize offset)
{
  gsize here = offset - offset % STEP_BYTES;
  Range behind = {pager->released, here - MIN(here, pager->kept)};

  if (behind.to <= behind.from)
    return;
  pager->released = behind.to;
  if (!pager->thread || g_atomic_int_get(&pager->is_busy)) {
    give_back(pager, behind);
    return;
  }
  /* A thread that was slow to start may have fetched pages after they were released. */
  behind.from = MIN(behind.from, pager->to_fetch.from);
  pager->to_release = behind;
  pager->to_fetch = (Range){MAX(pager->to_fetch.to, here + STEP_BYTES), here + FETCHED_BYTES};
  g_atomic_int_set(&pager->is_busy, TRUE);
  g_thread_pool_push(pager->thread, pager, NULL);
}

gsize opf_pager_released(const OpfPager *pager)
{
  return pager->released;
}

void opf_pager_release(const OpfPager *pager, gsize from, gsize to)
{
  give_back(pager, (Range){from, to});
}
