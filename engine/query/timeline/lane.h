/* Some of one event's samples, indexed so that their weight in any span of time is found without
 * reading them all. Immutable once finished; the profile must outlive it. */
#pragma once

#include "base/column.h"
#include "model/profile.h"

/* A sample's weight accrues evenly over the time before it: over its own weight if that is a time,
 * else over the event's sampling interval, and never from before the lane's previous sample. */
typedef struct {
  const OpfSamples *samples;
  double unit;     /* nanoseconds in a unit of weight, or 0 */
  double interval; /* nanoseconds between samples, or 0 */
  guint32 length;
  double *sums; /* of the weights before each group of a few samples */

  /* Indexes into `samples` are a group's base plus an offset. If an offset is too large, the
   * group's first offset is not 0, and its indexes are in `far`, from its base on. */
  guint32 *bases; /* NULL if the lane has all samples */
  guint16 *offsets;
  guint32 last_base; /* or OPF_NONE if that group is far; spares a read from a cold array */
  OpfColumn far;     /* of guint32 */
  double total;
} OpfLane;

/* One sample of a lane. */
typedef struct {
  gsize index; /* into the lane's `samples` */
  guint64 start, end;
} OpfLaneSpan;

/* Makes room for `length` samples, which opf_lane_add() then takes in their order. */
void opf_lane_init(OpfLane *lane, const OpfProfile *profile, OpfEventId event, guint32 length);
void opf_lane_clear(OpfLane *lane);

void opf_lane_add(OpfLane *lane, guint32 index);

/* How many of the lane's samples have a lower index. It is quick for one near the end. */
guint32 opf_lane_count_below(const OpfLane *lane, gsize index);

/* Adds the first `length` samples of `other`, which have the same indexes here, to an empty lane.
 */
void opf_lane_add_start_of(OpfLane *lane, const OpfLane *other, guint32 length);

/* Makes `part` of those samples whose stack is chosen. `chosen` goes by stack plus one. Of the
 * samples with indexes below `n_known`, it just takes those that `earlier` has, unless that is
 * NULL. */
void opf_lane_init_part(OpfLane *part, const OpfLane *lane, const guint8 *chosen,
                        const OpfLane *earlier, gsize n_known);

/* Sets each of the `n_bins` equal parts of `from` to `to` to the weight that accrued in it. */
void opf_lane_bin(const OpfLane *lane, guint64 from, guint64 to, guint n_bins, double *bins);

/* How many of the lane's samples come before `time`. */
guint32 opf_lane_count_before(const OpfLane *lane, guint64 time);

OpfLaneSpan opf_lane_span(const OpfLane *lane, guint32 position);
