#include "broker/event.h"

#include <dirent.h>
#include <limits.h>
#include <linux/hw_breakpoint.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* Left out above all: raw tracepoint data, and the kernel's registers and data addresses. */
#define SAMPLE_FIELDS                                                                              \
  (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
   PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |          \
   PERF_SAMPLE_STACK_USER)
#define READ_FIELDS                                                                                \
  (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID |              \
   PERF_FORMAT_GROUP | PERF_FORMAT_LOST)

/* The bit of a raw event that also counts the core's other hardware thread. */
#if defined(__x86_64__) || defined(__i386__)
#define ANY_THREAD (1U << 21)
#else
#define ANY_THREAD 0
#endif

/* Builds the event anew from the known fields, so that any other, present or future, shows as a
 * difference. The kernel checks the ranges of the numbers. */
static bool has_only_known_fields(const struct perf_event_attr *attr)
{
  struct perf_event_attr known;

  memset(&known, 0, sizeof known);
  known.size = sizeof known;
  known.sample_type = attr->sample_type & SAMPLE_FIELDS;
  known.read_format = attr->read_format & READ_FIELDS;
  known.clockid = attr->use_clockid ? CLOCK_MONOTONIC : 0;
  known.bp_type = attr->type == PERF_TYPE_BREAKPOINT ? HW_BREAKPOINT_X : 0;
#define KEEP(field) (known.field = attr->field)
  KEEP(type), KEEP(config), KEEP(config1), KEEP(config2), KEEP(precise_ip), KEEP(pinned);
  KEEP(freq), KEEP(sample_period), KEEP(watermark), KEEP(wakeup_watermark), KEEP(use_clockid);
  KEEP(disabled), KEEP(enable_on_exec), KEEP(inherit), KEEP(inherit_stat);
  KEEP(exclude_user), KEEP(exclude_kernel), KEEP(exclude_hv), KEEP(exclude_idle);
  KEEP(exclude_host), KEEP(exclude_guest);
  KEEP(exclude_callchain_kernel), KEEP(exclude_callchain_user);
  KEEP(mmap), KEEP(mmap2), KEEP(build_id), KEEP(comm), KEEP(comm_exec), KEEP(task);
  KEEP(context_switch), KEEP(sample_id_all);
  KEEP(sample_regs_user), KEEP(sample_stack_user), KEEP(sample_max_stack);
#undef KEEP
  /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): every bit is meant */
  return memcmp(&known, attr, sizeof known) == 0;
}

static FILE *open_pmu_file(const char *pmu, const char *name)
{
  char path[PATH_MAX];
  snprintf(path, sizeof path, PMU_FOLDER "/%s/%s", pmu, name);
  return fopen(path, "re");
}

static bool pmu_has_type(const char *pmu, uint32_t type)
{
  char text[16];
  FILE *file = open_pmu_file(pmu, "type");
  bool has = file && fgets(text, sizeof text, file) && strtoul(text, NULL, 10) == type;

  if (file)
    fclose(file);
  return has;
}

static OpfBrokerRefusal judge_core_event(const struct perf_event_attr *attr)
{
  return attr->config & ANY_THREAD ? OPF_BROKER_NEEDS_SYSTEM : OPF_BROKER_NOT_REFUSED;
}

static OpfBrokerRefusal judge_named_pmu(const char *pmu, const struct perf_event_attr *attr)
{
  /* These patch code, and take config1 for a pointer into the broker's memory. */
  if (strcmp(pmu, "kprobe") == 0 || strcmp(pmu, "uprobe") == 0)
    return OPF_BROKER_NEVER;

  /* Only the PMU of a kind of core lists its "cpus". The others watch shared hardware. */
  FILE *cpus = open_pmu_file(pmu, "cpus");
  if (!cpus)
    return OPF_BROKER_NEEDS_SYSTEM;
  fclose(cpus);
  return judge_core_event(attr);
}

static OpfBrokerRefusal judge_numbered_pmu(const struct perf_event_attr *attr)
{
  OpfBrokerRefusal refusal = OPF_BROKER_NEVER;
  DIR *folder = opendir(PMU_FOLDER);

  if (!folder)
    return refusal;
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (pmu_has_type(entry->d_name, attr->type))
      refusal = judge_named_pmu(entry->d_name, attr);
  closedir(folder);
  return refusal;
}

static OpfBrokerRefusal judge_source(const struct perf_event_attr *attr, pid_t pid)
{
  switch (attr->type) {
  case PERF_TYPE_HARDWARE:
  case PERF_TYPE_HW_CACHE:
    return OPF_BROKER_NOT_REFUSED;
  case PERF_TYPE_SOFTWARE:
    return attr->config == PERF_COUNT_SW_BPF_OUTPUT ? OPF_BROKER_NEVER : OPF_BROKER_NOT_REFUSED;
  case PERF_TYPE_RAW:
    return judge_core_event(attr);
  case PERF_TYPE_TRACEPOINT:
    /* Many fire in, or on behalf of, other processes, and a filter on one reveals its fields. */
    return OPF_BROKER_NEEDS_SYSTEM;
  case PERF_TYPE_BREAKPOINT:
    /* With exclude_kernel the kernel refuses its own addresses, also in a later change. */
    return attr->exclude_kernel && !attr->inherit && pid > 0 ? OPF_BROKER_NOT_REFUSED
                                                             : OPF_BROKER_NEVER;
  default:
    return judge_numbered_pmu(attr);
  }
}

OpfBrokerRefusal opf_broker_judge_event(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
  /* A pid of 0 would be the broker itself. */
  if (pid == 0 || pid < -1 || cpu < -1 || !has_only_known_fields(attr))
    return OPF_BROKER_NEVER;

  OpfBrokerRefusal refusal = judge_source(attr, pid);
  return refusal == OPF_BROKER_NOT_REFUSED && pid == -1 ? OPF_BROKER_NEEDS_SYSTEM : refusal;
}

int opf_broker_open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
  struct perf_event_attr copy = *attr; /* the kernel writes to it when it is too new */
  return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}
