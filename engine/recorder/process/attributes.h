/* What the kernel is asked for. */
#pragma once

#include "recorder/process/plan.h"

/* For one of a meter's encodings. It is disabled. */
struct perf_event_attr opf_attributes_of_meter(const OpfPlan *plan, const OpfMeter *meter,
                                               const OpfEncoding *encoding);

/* For an event that produces nothing, and owns a ring that others write to. */
struct perf_event_attr opf_attributes_of_ring(guint32 wakeup_bytes);

/* About how much one busy CPU writes to its ring of samples in a second. */
guint64 opf_attributes_bytes_per_second(const OpfPlan *plan);
