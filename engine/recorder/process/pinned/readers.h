/* The threads behind perf/readings.h: one pinned to each CPU, which every sample there wakes. They
 * are started at the first subscription. */
#pragma once

#include "perf/readings.h"
#include "recorder/process/meters.h"

typedef struct OpfPinnedReaders OpfPinnedReaders;

/* The meters must outlive it. `alarm` is an eventfd that asks for a drain. */
OpfPinnedReaders *opf_pinned_readers_new(OpfMeters *meters, int alarm);
void opf_pinned_readers_free(OpfPinnedReaders *readers);

OpfReadings *opf_pinned_readers_readings(const OpfPinnedReaders *readers);

/* Call it once all events are open. Earlier subscriptions take effect then. */
void opf_pinned_readers_start(OpfPinnedReaders *readers);

/* Call it after each drain. It keeps the other threads off the CPUs that are being read on. */
void opf_pinned_readers_make_room(OpfPinnedReaders *readers, guint64 now);

/* How many CPUs the recorder was allowed at its start, or 0 if that is unknown. */
guint opf_pinned_readers_allowed_cpus(const OpfPinnedReaders *readers);

/* Ends the threads, so that no reader is called any more. */
void opf_pinned_readers_stop(OpfPinnedReaders *readers);

/* While they are on, each sample also wakes whoever polls its ring. So nobody should, and they give
 * the alarm when a ring fills. */
gboolean opf_pinned_readers_are_on(const OpfPinnedReaders *readers);
