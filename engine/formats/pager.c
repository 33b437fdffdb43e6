#include "formats/pager.h"

#include <sys/mman.h>

#include "base/limits.h"
#include "base/worker.h"

#define STEP_BYTES (2 * OPF_MIB)
#define KEPT_BYTES (4 * OPF_MIB)
#define FETCHED_BYTES (8 * OPF_MIB)
#define WORTH_A_THREAD (64 * OPF_MIB)

/* From Linux 5.14. Older kernels refuse it, and fetch pages as they are read. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

typedef struct {
  gsize from, to;
} Range;

struct OpfPager {
  GBytes *mapping;
  gsize released;
  GThreadPool *thread; /* or NULL */

  gint is_busy; /* the two ranges are the thread's meanwhile */
  Range to_fetch, to_release;
};

static void advise(const OpfPager *pager, Range range, int advice)
{
  gsize size;
  char *start = (char *)g_bytes_get_data(pager->mapping, &size);

  range = (Range){range.from - range.from % STEP_BYTES, MIN(range.to, size)};
  if (range.to > range.from)
    madvise(start + range.from, range.to - range.from, advice);
}

static void turn_pages(gpointer item, gpointer unused)
{
  OpfPager *pager = item;

  advise(pager, pager->to_fetch, MADV_POPULATE_READ);
  advise(pager, pager->to_release, MADV_DONTNEED);
  g_atomic_int_set(&pager->is_busy, FALSE);
}

OpfPager *opf_pager_new(GBytes *mapping)
{
  OpfPager *pager = g_new0(OpfPager, 1);

  pager->mapping = g_bytes_ref(mapping);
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

void opf_pager_advance(OpfPager *pager, gsize offset)
{
  gsize here = offset - offset % STEP_BYTES;
  Range behind = {pager->released, here - MIN(here, KEPT_BYTES)};

  if (behind.to == behind.from)
    return;
  pager->released = behind.to;
  if (!pager->thread || g_atomic_int_get(&pager->is_busy)) {
    advise(pager, behind, MADV_DONTNEED);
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
  advise(pager, (Range){from, to}, MADV_DONTNEED);
}
