/* Which perf events each grant covers. The client asks too, to know which grant to request. */
#pragma once

#include "broker/protocol.h"

/* What the own-processes grant says to this event, leaving aside whose process `pid` is. The
 * system grant refuses only OPF_BROKER_NEVER. */
OpfBrokerRefusal opf_broker_judge_event(const struct perf_event_attr *attr, pid_t pid, int cpu);

/* perf_event_open(2), close-on-exec. No other flag is ever passed, so `pid` is never a cgroup. */
int opf_broker_open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);
