/* How long each thread ran and waited in the whole profile. Private to engine/query/timing. */
#pragma once

#include "query/filter/filter.h"

typedef struct {
  double in_state[OPF_N_THREAD_STATES];
} OpfThreadTimes;

/* Returns OpfThreadTimes by thread plus one. Each event may be OPF_NONE. With a live filter it
 * reads only the samples that are new. */
GArray *opf_thread_times(const OpfFilter *filter, OpfEventId running, OpfEventId waiting);
