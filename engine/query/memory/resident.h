/* The resident size of a filter's processes together, over time. */
#pragma once

#include "query/filter/filter.h"

/* It holds until the next one. */
typedef struct {
  guint64 time;
  double bytes, anonymous;
  gboolean is_reading; /* and not the end of a process */
} OpfResidentSize;

/* Returns OpfResidentSize items by time. A live filter sorts only the readings that are new. */
GArray *opf_resident_sizes(const OpfFilter *filter);

/* How many of those there are up to `time`. */
guint opf_count_resident_sizes(const GArray *sizes, guint64 time);
