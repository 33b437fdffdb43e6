/* On a hybrid processor perf opens an event once for each type of core, and names each apart. */
#pragma once

#include "formats/perf-data/header.h"

typedef struct {
  char *name;
  guint first; /* the index, in the same list, of this event on the first type of core */
} OpfPerfDataName;

/* An OpfPerfDataName for each of the header's events from the index `from` on. An event that
 * several types of core sample alike is named without the type. */
GArray *opf_perf_data_merge_cores(const OpfPerfDataHeader *header, guint from);
