/* An amount of memory over time. */
#pragma once

#include "base/column.h"

/* It holds until the next one. */
typedef struct {
  guint64 time;
  double bytes;
} OpfLevel;

/* All zeros has no level yet. */
typedef struct {
  OpfColumn shared, own; /* of OpfLevel; in a branch, `shared` has those of its original */
  OpfLevel last, peak;   /* `peak` leaves out `last` */
  double area;           /* bytes times nanoseconds, up to the last level */
} OpfLevels;

/* Changes with one time make one level. They come in the order of time, and a branch takes only
 * times after its original's last. So does the original, once it has a branch. */
void opf_levels_add(OpfLevels *levels, guint64 time, double change);

/* A copy that can be added to, and costs nothing for the levels so far. `levels` is no branch. */
OpfLevels opf_levels_branch(const OpfLevels *levels);
void opf_levels_clear(OpfLevels *levels);

static inline gsize opf_levels_length(const OpfLevels *levels)
{
  return levels->shared.length + levels->own.length;
}

/* The first of the highest levels. Here and below, it is all zeros if there is none. */
OpfLevel opf_levels_peak(const OpfLevels *levels);

/* The same for the level at `from` and the later ones before `to`. */
OpfLevel opf_levels_highest(const OpfLevels *levels, guint64 from, guint64 to);

static inline double opf_levels_at(const OpfLevels *levels, guint64 time)
{
  return opf_levels_highest(levels, time, time).bytes;
}

/* Bytes times nanoseconds, up to `end`. */
double opf_levels_area(const OpfLevels *levels, guint64 end);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpfLevels, opf_levels_clear)
