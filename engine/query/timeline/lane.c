#include "query/timeline/lane.h"

#include "base/units.h"

/* Sums for every sample would triple a lane's memory. */
#define SAMPLES_PER_SUM 16

static void make_room(OpfLane *lane, guint32 length)
{
  gsize n_groups = (length + SAMPLES_PER_SUM - 1) / SAMPLES_PER_SUM;

  lane->sums = g_new(double, n_groups);
  if (length > 0 && length < lane->samples->length) {
    lane->bases = g_new(guint32, n_groups);
    lane->offsets = g_new(guint16, length);
  }
}

void opf_lane_init(OpfLane *lane, const OpfProfile *profile, OpfEventId event, guint32 length)
{
  const OpfEvent *row = &profile->events[event];

  *lane = (OpfLane){
      .samples = &profile->samples[event],
      .unit = opf_unit_nanoseconds(row->unit),
      .interval = row->frequency ? (double)OPF_NS_PER_SECOND / (double)row->frequency : 0,
  };
  make_room(lane, length);
}

void opf_lane_clear(OpfLane *lane)
{
  g_clear_pointer(&lane->bases, g_free);
  g_clear_pointer(&lane->offsets, g_free);
  opf_column_clear(&lane->far);
  g_clear_pointer(&lane->sums, g_free);
}

static void add_index(OpfLane *lane, guint32 index)
{
  guint32 place = lane->length % SAMPLES_PER_SUM;
  guint32 *base = &lane->bases[lane->length / SAMPLES_PER_SUM];
  guint16 *offsets = &lane->offsets[lane->length - place];

  if (place == 0) {
    *base = lane->last_base = index;
    offsets[0] = 0;
  } else if (lane->last_base != OPF_NONE && index - lane->last_base <= G_MAXUINT16) {
    offsets[place] = (guint16)(index - lane->last_base);
  } else {
    if (lane->last_base != OPF_NONE) {
      for (guint32 i = 0; i < place; i++)
        OPF_COLUMN_PUSH(&lane->far, guint32, *base + offsets[i]);
      *base = (guint32)lane->far.length - place;
      offsets[0] = 1;
      lane->last_base = OPF_NONE;
    }
    OPF_COLUMN_PUSH(&lane->far, guint32, index);
  }
}

void opf_lane_add(OpfLane *lane, guint32 index)
{
  if (lane->length % SAMPLES_PER_SUM == 0)
    lane->sums[lane->length / SAMPLES_PER_SUM] = lane->total;
  if (lane->bases)
    add_index(lane, index);
  lane->length++;
  lane->total += opf_samples_weight(lane->samples, index);
}

static gsize index_at(const OpfLane *lane, guint32 position)
{
  if (!lane->bases)
    return position;

  guint32 base = lane->bases[position / SAMPLES_PER_SUM], place = position % SAMPLES_PER_SUM;
  return lane->offsets[position - place] == 0 ? base + lane->offsets[position]
                                              : ((const guint32 *)lane->far.data)[base + place];
}

guint32 opf_lane_count_below(const OpfLane *lane, gsize index)
{
  guint32 count = lane->length;

  while (count > 0 && index_at(lane, count - 1) >= index)
    count--;
  return count;
}

/* `other` has a group after these. */
static void copy_groups(OpfLane *lane, const OpfLane *other, guint32 n_groups)
{
  gsize n_far = other->far.length;

  lane->length = n_groups * SAMPLES_PER_SUM;
  lane->total = other->sums[n_groups];
  memcpy(lane->sums, other->sums, n_groups * sizeof *lane->sums);
  if (!lane->bases)
    return;
  memcpy(lane->bases, other->bases, n_groups * sizeof *lane->bases);
  memcpy(lane->offsets, other->offsets, lane->length * sizeof *lane->offsets);
  for (guint32 first = lane->length; first < other->length; first += SAMPLES_PER_SUM)
    if (other->offsets[first] != 0)
      n_far = MIN(n_far, other->bases[first / SAMPLES_PER_SUM]);
  for (gsize i = 0; i < n_far; i++)
    OPF_COLUMN_PUSH(&lane->far, guint32, ((const guint32 *)other->far.data)[i]);
}

void opf_lane_add_start_of(OpfLane *lane, const OpfLane *other, guint32 length)
{
  if (length > SAMPLES_PER_SUM && !lane->bases == !other->bases)
    copy_groups(lane, other, (length - 1) / SAMPLES_PER_SUM);
  while (lane->length < length)
    opf_lane_add(lane, (guint32)index_at(other, lane->length));
}

static gboolean is_chosen(const OpfLane *lane, guint32 position, const guint8 *chosen)
{
  return chosen[(guint32)(opf_samples_stack(lane->samples, index_at(lane, position)) + 1)];
}

void opf_lane_init_part(OpfLane *part, const OpfLane *lane, const guint8 *chosen,
                        const OpfLane *earlier, gsize n_known)
{
  guint32 first = earlier ? opf_lane_count_below(lane, n_known) : 0;
  guint32 n_taken = earlier ? opf_lane_count_below(earlier, n_known) : 0, length = n_taken;

  for (guint32 i = first; i < lane->length; i++)
    length += is_chosen(lane, i, chosen) ? 1 : 0;
  *part = (OpfLane){lane->samples, lane->unit, lane->interval};
  make_room(part, length);
  if (n_taken > 0)
    opf_lane_add_start_of(part, earlier, n_taken);
  for (guint32 i = first; part->length < length; i++)
    if (is_chosen(lane, i, chosen))
      opf_lane_add(part, (guint32)index_at(lane, i));
}

static guint64 time_at(const OpfLane *lane, guint32 position)
{
  return opf_samples_time(lane->samples, index_at(lane, position));
}

/* Gallops from `low`, as the edges of neighbouring bins lie close together. */
static guint32 seek(const OpfLane *lane, guint32 low, guint64 time)
{
  guint32 high = low;

  for (guint32 step = 1; high < lane->length && time_at(lane, high) < time; step *= 2) {
    low = high + 1;
    high += MIN(step, lane->length - high);
  }
  while (low < high) {
    guint32 middle = low + (high - low) / 2;
    if (time_at(lane, middle) < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

guint32 opf_lane_count_before(const OpfLane *lane, guint64 time)
{
  return seek(lane, 0, time);
}

OpfLaneSpan opf_lane_span(const OpfLane *lane, guint32 position)
{
  gsize index = index_at(lane, position);
  guint64 end = opf_samples_time(lane->samples, index);
  guint64 room = end - (position > 0 ? time_at(lane, position - 1) : 0);
  double reach =
      lane->unit > 0 ? opf_samples_weight(lane->samples, index) * lane->unit : lane->interval;

  return (OpfLaneSpan){index, end - (reach < (double)room ? (guint64)MAX(reach, 0) : room), end};
}

/* `position` is that of the first sample at or after `time`. */
static double weight_before(const OpfLane *lane, guint32 position, guint64 time)
{
  if (position == lane->length)
    return lane->total;

  double sum = lane->sums[position / SAMPLES_PER_SUM];
  for (guint32 i = position - position % SAMPLES_PER_SUM; i < position; i++)
    sum += opf_samples_weight(lane->samples, index_at(lane, i));

  OpfLaneSpan span = opf_lane_span(lane, position);
  if (time > span.start)
    sum += opf_samples_weight(lane->samples, span.index) * (double)(time - span.start) /
           (double)(span.end - span.start);
  return sum;
}

void opf_lane_bin(const OpfLane *lane, guint64 from, guint64 to, guint n_bins, double *bins)
{
  guint64 whole = (to - from) / MAX(n_bins, 1), rest = (to - from) % MAX(n_bins, 1);
  guint32 position = seek(lane, 0, from);
  double before = weight_before(lane, position, from);

  for (guint64 i = 1; i <= n_bins; i++) {
    guint64 edge = from + whole * i + rest * i / n_bins;
    position = seek(lane, position, edge);
    double sum = weight_before(lane, position, edge);
    bins[i - 1] = MAX(sum - before, 0);
    before = sum;
  }
}
