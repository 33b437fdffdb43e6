#include "query/timeline/lane.h"

#include "base/units.h"

/* Sums for every sample would triple a lane's memory. */
#define SAMPLES_PER_SUM 16

void opf_lane_init(OpfLane *lane, const OpfProfile *profile, OpfEventId event, guint32 length)
{
  const OpfEvent *row = &profile->events[event];

  *lane = (OpfLane){
      .samples = &profile->samples[event],
      .unit = opf_unit_nanoseconds(row->unit),
      .interval = row->frequency ? (double)OPF_NS_PER_SECOND / (double)row->frequency : 0,
      .sums = g_new(double, (length + SAMPLES_PER_SUM - 1) / SAMPLES_PER_SUM),
  };
  if (length < lane->samples->length)
    lane->indexes = g_new(guint32, length);
}

void opf_lane_clear(OpfLane *lane)
{
  g_clear_pointer(&lane->indexes, g_free);
  g_clear_pointer(&lane->sums, g_free);
}

void opf_lane_add(OpfLane *lane, guint32 index)
{
  if (lane->length % SAMPLES_PER_SUM == 0)
    lane->sums[lane->length / SAMPLES_PER_SUM] = lane->total;
  if (lane->indexes)
    lane->indexes[lane->length] = index;
  lane->length++;
  lane->total += opf_samples_weight(lane->samples, index);
}

static gsize index_at(const OpfLane *lane, guint32 position)
{
  return lane->indexes ? lane->indexes[position] : position;
}

static gboolean is_chosen(const OpfLane *lane, guint32 position, const guint8 *chosen)
{
  return chosen[(guint32)(opf_samples_stack(lane->samples, index_at(lane, position)) + 1)];
}

void opf_lane_init_part(OpfLane *part, const OpfLane *lane, const guint8 *chosen)
{
  guint32 length = 0;

  for (guint32 i = 0; i < lane->length; i++)
    length += is_chosen(lane, i, chosen) ? 1 : 0;
  *part = (OpfLane){lane->samples, lane->unit, lane->interval, .indexes = g_new(guint32, length),
                    .sums = g_new(double, (length + SAMPLES_PER_SUM - 1) / SAMPLES_PER_SUM)};
  for (guint32 i = 0; part->length < length; i++)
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
