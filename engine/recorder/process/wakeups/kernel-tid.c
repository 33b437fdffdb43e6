#include "recorder/process/wakeups/kernel-tid.h"

#include <sys/ioctl.h>
#include <sys/stat.h>

#include "access/filtered.h"
#include "base/fd.h"

/* The kernel's PROC_PID_INIT_INO. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU
#define TID_BITS 22

struct OpfTidProbe {
  /* The last has no filter, and is the last to begin, so it tells when all have had a chance. */
  OpfFd counters[TID_BITS + 1];
  guint n_open;
};

gboolean opf_tids_are_the_kernels(void)
{
  struct stat status;
  return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == FIRST_PID_NAMESPACE;
}

OpfTidProbe *opf_tid_probe_new(OpfAccess *access, guint32 tid)
{
  struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT, .size = sizeof attr, .disabled = 1};
  guint64 tracepoint;

  if (!opf_access_tracepoint_id(access, "sched:sched_switch", &tracepoint, NULL))
    return NULL;
  attr.config = tracepoint;

  OpfTidProbe *probe = g_new0(OpfTidProbe, 1);
  for (guint bit = 0; bit <= TID_BITS; bit++) {
    guint64 filter = bit < TID_BITS ? opf_event_filter(OPF_FILTER_RUNNING_HAS_BITS, 1U << bit) : 0;
    int fd = probe->counters[probe->n_open++] =
        opf_access_open_filtered_event(access, &attr, (pid_t)tid, -1, filter, NULL);

    if (fd < 0) {
      opf_tid_probe_free(probe);
      return NULL;
    }
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
  }
  return probe;
}

void opf_tid_probe_free(OpfTidProbe *probe)
{
  for (guint i = 0; i < probe->n_open; i++)
    opf_fd_clear(&probe->counters[i]);
  g_free(probe);
}

static gboolean has_counted(int counter)
{
  guint64 count;
  return read(counter, &count, sizeof count) == sizeof count && count > 0;
}

guint32 opf_tid_probe_read(const OpfTidProbe *probe)
{
  guint32 tid = 0;

  for (guint bit = has_counted(probe->counters[TID_BITS]) ? TID_BITS : 0; bit-- > 0;)
    tid |= has_counted(probe->counters[bit]) ? 1U << bit : 0;
  return tid;
}
