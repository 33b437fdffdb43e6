/* Preloaded, this gives a program a processor with two counters, whatever the machine has. Each
 * hardware event is the task's clock, and a group with a third one is refused as a kernel would.
 * If it is given a unit of type SMALL_CORES, those cores lack bus-cycles.
 *
 * With COUNTERS_ARM=CPU it is a big.LITTLE under Linux 6.1, whose first unit has that CPU. With
 * COUNTERS_APPLE it cannot count guests. With COUNTERS_SHARED events get half of the time. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNTERS 2
#define DESCRIPTORS 4096
#define SMALL_CORES 4000ULL

typedef long Call(long, ...);

static int group_sizes[DESCRIPTORS], is_counter[DESCRIPTORS];

/* The errno with which the processor's driver answers, or 0. */
static int refusal(const struct perf_event_attr *attr, int leader)
{
  if (attr->config == (SMALL_CORES << PERF_PMU_TYPE_SHIFT | PERF_COUNT_HW_BUS_CYCLES) ||
      (getenv("COUNTERS_ARM") && attr->config >> PERF_PMU_TYPE_SHIFT))
    return ENOENT;
  if (getenv("COUNTERS_APPLE") && !attr->exclude_guest)
    return EOPNOTSUPP;
  return leader >= 0 && group_sizes[leader % DESCRIPTORS] >= COUNTERS ? EINVAL : 0;
}

static long open_event(Call *call, struct perf_event_attr attr, const long *arguments)
{
  int leader = (int)arguments[3];
  int is_hardware = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE ||
                    attr.type == PERF_TYPE_RAW;
  const char *first_arm_cpu = getenv("COUNTERS_ARM");
  long cpu = (int)arguments[2];
  if (is_hardware && refusal(&attr, leader)) {
    errno = refusal(&attr, leader);
    return -1;
  }
  /* Without a CPU to tell them apart, the first unit takes the event. */
  if (is_hardware && first_arm_cpu && cpu < 0)
    cpu = strtol(first_arm_cpu, NULL, 10);
  if (is_hardware) {
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_TASK_CLOCK;
  }
  long fd = call(SYS_perf_event_open, &attr, arguments[1], cpu, leader, arguments[4]);
  if (fd >= 0)
    group_sizes[fd % DESCRIPTORS] = is_counter[fd % DESCRIPTORS] = is_hardware;
  /* The kernel overlooks the earlier members that are switched off. */
  if (fd >= 0 && leader >= 0 && !attr.disabled)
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

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
ssize_t read(int fd, void *buffer, size_t size)
{
  ssize_t length = ((ssize_t(*)(int, void *, size_t))dlsym(RTLD_NEXT, "read"))(fd, buffer, size);
  uint64_t *reading = buffer, id;

  /* The descriptor may have been closed and used again. */
  if (length >= (ssize_t)(3 * sizeof *reading) && is_counter[fd % DESCRIPTORS] &&
      getenv("COUNTERS_SHARED") && ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0) {
    reading[0] /= 2;
    reading[2] /= 2;
  }
  return length;
}
