/* Reads a run's counters into the profile. */
#pragma once

#include <sys/resource.h>

#include "perf/session.h"
#include "recorder/process/meters.h"

typedef struct OpfCounters OpfCounters;

/* Both must outlive it. */
OpfCounters *opf_counters_new(const OpfMeters *meters, OpfPerfSession *session);
void opf_counters_free(OpfCounters *counters);

/* Takes a READ record, in which an exiting thread leaves its own count. */
void opf_counters_add_exit(OpfCounters *counters, const OpfPerfRecord *record);

/* Adds the rows. `usage` is the command's, or NULL. */
void opf_counters_finish(OpfCounters *counters, OpfBuilder *builder, OpfRunId run,
                         const struct rusage *usage);
