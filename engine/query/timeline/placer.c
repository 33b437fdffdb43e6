#include "query/timeline/placer.h"

#include "base/units.h"

/* The recorder adds up short waits for so long at most. */
#define LONGEST_MOVE OPF_NS_PER_SECOND
/* A timer's ticks come a little late. A sample takes a gap of up to this part of its length. */
#define JITTER_DIVISOR 8

static guint64 before(guint64 time, guint64 length)
{
  return time - MIN(time, length);
}

static void place(OpfPlacer *placer, OpfSlice slice, guint64 start)
{
  if (start >= slice.end)
    return;
  if (!placer->slices)
    placer->slices = g_array_new(FALSE, FALSE, sizeof(OpfSlice));
  else if (slice.end < placer->cursor)
    g_array_append_vals(placer->slices, &(OpfSlice){placer->cursor, .kind = OPF_SLICE_GAP}, 1);
  g_array_append_val(placer->slices, slice);
  placer->cursor = start;
}

/* Places floating claims in the free time from `limit` on. */
static void fill_free_time(OpfPlacer *placer, guint64 limit)
{
  for (OpfClaim *claim; (claim = g_queue_peek_head(&placer->floating));) {
    OpfSlice slice = claim->slice;
    guint64 earliest = before(before(slice.end, claim->length), LONGEST_MOVE);

    if (placer->slices)
      slice.end = MIN(slice.end, placer->cursor);
    guint64 start = MAX(before(slice.end, claim->length), MAX(limit, earliest));
    claim->length -= before(slice.end, start);
    place(placer, slice, start);
    if (claim->length > 0 && earliest < limit)
      return;
    g_free(g_queue_pop_head(&placer->floating));
  }
}

/* Places all that waits, now that the previous exact moment is known to be `limit`. */
static void settle(OpfPlacer *placer, guint64 limit)
{
  OpfClaim claim = placer->fixed;
  guint64 wanted = before(claim.slice.end, claim.length), start = MAX(wanted, limit);

  if (claim.slice.kind == OPF_SLICE_SAMPLE && g_queue_is_empty(&placer->floating) &&
      start - limit <= claim.length / JITTER_DIVISOR)
    start = limit;
  place(placer, claim.slice, start);
  if (claim.slice.kind != OPF_SLICE_SAMPLE && claim.length > 0 && wanted < limit) {
    claim.length = MIN(limit - wanted, claim.length);
    claim.slice.end = MIN(limit, claim.slice.end);
    claim.slice.is_moved = TRUE;
    g_queue_push_head(&placer->floating, g_memdup2(&claim, sizeof claim));
  }
  fill_free_time(placer, limit);
}

void opf_placer_add(OpfPlacer *placer, OpfClaim claim)
{
  if (claim.length == 0)
    return;
  if (claim.slice.is_moved) {
    g_queue_push_tail(&placer->floating, g_memdup2(&claim, sizeof claim));
  } else {
    settle(placer, MAX(claim.slice.end, placer->floor));
    placer->fixed = claim;
  }
}

void opf_placer_finish(OpfPlacer *placer, OpfSlices *slices)
{
  settle(placer, placer->floor);
  g_queue_clear_full(&placer->floating, g_free);
  *slices = (OpfSlices){placer->cursor};
  if (!placer->slices)
    return;

  slices->length = placer->slices->len;
  slices->items = g_renew(OpfSlice, g_array_free(placer->slices, FALSE), slices->length);
  placer->slices = NULL;
  for (guint32 low = 0, high = slices->length - 1; low < high; low++, high--) {
    OpfSlice swapped = slices->items[low];
    slices->items[low] = slices->items[high];
    slices->items[high] = swapped;
  }
}
