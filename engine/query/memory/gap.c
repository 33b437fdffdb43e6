#include "query/memory/gap.h"

#include "base/units.h"

/* A gap is large if it is both. Every process has a megabyte or two besides its heap. */
#define LARGE_SHARE 0.25
#define LARGE_BYTES 8e6
/* The recorder reads the resident size at least this often, and stores what has changed. */
#define BETWEEN_READINGS ((guint64)300 * OPF_NS_PER_MS)
#define LEAST_PART_SHARE 0.1
/* What an allocator typically needs for itself, as a share of the heap. */
#define OVERHEAD_SHARE 0.25

static double if_notable(double part, double whole)
{
  return part >= LEAST_PART_SHARE * whole ? part : 0;
}

/* Readings are few, and the heap changes between them. So this takes the least gap that fits the
 * readings on either side of the moment. */
gboolean opf_memory_gap_at(const OpfHeapHistory *history, guint64 time, OpfMemoryGap *gap)
{
  const OpfResidentSize *sizes = (const OpfResidentSize *)history->resident->data;
  guint n_before = opf_count_resident_sizes(history->resident, time);

  if (!history->ledger.is_whole || n_before == 0 || sizes[n_before - 1].bytes <= 0)
    return FALSE;
  const OpfResidentSize *before = &sizes[n_before - 1];
  const OpfResidentSize *after =
      n_before < history->resident->len && before[1].is_reading ? before + 1 : before;
  const OpfResidentSize *low = after->bytes < before->bytes ? after : before;
  double heap = opf_heap_picture_at(history, time).bytes;
  /* Memory that came just before the end, or went again soon, may have been written unseen. */
  guint64 later = time + BETWEEN_READINGS, earlier = time - MIN(time, BETWEEN_READINGS);
  double settled = MIN(
      heap,
      MAX(opf_heap_picture_at(history, earlier).bytes,
          later < history->filter->profile->end ? opf_heap_picture_at(history, later).bytes : 0));

  *gap = (OpfMemoryGap){.resident = before->bytes};
  double missing = settled - MAX(before->anonymous, after->anonymous);
  if (missing >= MAX(LARGE_BYTES, LARGE_SHARE * heap)) {
    gap->unwritten = missing;
    return TRUE;
  }
  double excess = low->bytes - heap;
  if (excess < MAX(LARGE_BYTES, LARGE_SHARE * low->bytes))
    return FALSE;

  double files = MIN(low->bytes - low->anonymous, excess);
  double freed = opf_heap_picture_of_range(history, 0, time).bytes - heap;
  double kept = CLAMP(excess - files, 0, freed * (1 + OVERHEAD_SHARE));
  *gap = (OpfMemoryGap){low->bytes, 0, if_notable(files, excess), if_notable(kept, excess),
                        if_notable(excess - files - kept, excess)};
  return TRUE;
}
