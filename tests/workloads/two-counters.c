/* Preloaded, this gives a program a processor with two counters, whatever the machine has. Each
 * hardware event is the task's clock, and a group with a third one is refused as a kernel would.
 * If it is given a unit of type SMALL_CORES, those cores lack bus-cycles. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNTERS 2
#define DESCRIPTORS 4096
#define SMALL_CORES 4000ULL

typedef long Call(long, ...);

static int group_sizes[DESCRIPTORS];

static long open_event(Call *call, struct perf_event_attr attr, const long *arguments)
{
  int leader = (int)arguments[3];
  int is_hardware = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE ||
                    attr.type == PERF_TYPE_RAW;
  if (is_hardware && leader >= 0 && group_sizes[leader % DESCRIPTORS] >= COUNTERS) {
    errno = EINVAL;
    return -1;
  }
  if (is_hardware &&
      attr.config == (SMALL_CORES << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_BUS_CYCLES)) {
    errno = ENOENT;
    return -1;
  }
  if (is_hardware) {
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_TASK_CLOCK;
  }
  long fd = call(SYS_perf_event_open, &attr, arguments[1], arguments[2], leader, arguments[4]);
  if (fd >= 0)
    group_sizes[fd % DESCRIPTORS] = is_hardware;
  if (fd >= 0 && leader >= 0)
    group_sizes[leader % DESCRIPTORS] += is_hardware;
  return fd;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved. */
long syscall(long number, ...)
{
  Call *call = (Call *)dlsym(RTLD_NEXT, "syscall");
  long arguments[6];
  va_list list;

  va_start(list, number);
  for (int i = 0; i < 6; i++)
    arguments[i] = va_arg(list, long);
  va_end(list);
  if (number == SYS_perf_event_open)
    return open_event(call, *(struct perf_event_attr *)arguments[0], arguments);
  return call(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
              arguments[5]);
}
