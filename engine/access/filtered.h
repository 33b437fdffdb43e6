/* Tracepoints with one of the filters of broker/filter.h. */
#pragma once

#include "access/access.h"
#include "broker/filter.h"

/* As opf_access_open_event(). It takes OPF_SCOPE_SYSTEM. */
int opf_access_open_filtered_event(OpfAccess *access, const struct perf_event_attr *attr, pid_t pid,
                                   int cpu, guint64 filter, GError **error);
