#include "broker/filter.h"

#include <stdio.h>
#include <sys/ioctl.h>

#include "broker/protocol.h"

/* The flags that the kernel sets in a tracepoint during a hard or a soft interrupt. */
#define IN_INTERRUPT "(common_flags & 24)"

bool opf_broker_is_filter(uint64_t filter)
{
  return filter >> 32 >= OPF_FILTER_WOKEN_BY_THREAD && filter >> 32 <= OPF_FILTER_RUNNING_HAS_BITS;
}

int opf_broker_set_filter(int fd, uint64_t filter)
{
  char text[64];

  if (fd < 0 || filter == 0)
    return fd;
  if (filter >> 32 == OPF_FILTER_RUNNING_HAS_BITS)
    snprintf(text, sizeof text, "common_pid & %u", (unsigned)filter);
  else
    snprintf(text, sizeof text, "pid == %u && %s" IN_INTERRUPT, (unsigned)filter,
             filter >> 32 == OPF_FILTER_WOKEN_BY_THREAD ? "!" : "");
  if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, text) == 0)
    return fd;
  opf_broker_close(fd);
  return -1;
}
