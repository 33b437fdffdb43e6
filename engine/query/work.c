#include "query/work.h"

#include <sys/mman.h>

#define HUGE_PAGE ((gsize)2 << 20)

gpointer opf_use_huge_pages(gpointer memory, gsize size)
{
  gsize skipped = -(guintptr)memory % HUGE_PAGE;

  if (size >= skipped + HUGE_PAGE)
    madvise((char *)memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return memory;
}
