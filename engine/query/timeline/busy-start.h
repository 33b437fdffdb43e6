/* Where the start of a program ends, if it then only waits for the user. */
#pragma once

#include "query/timeline/time-chart.h"

/* The moment until which the busiest thread did most of its work, if that is early in the run, the
 * rest is mostly idle, and no stall comes later. Otherwise the profile's end. */
guint64 opf_busy_start_end(const OpfTimeChart *chart);
