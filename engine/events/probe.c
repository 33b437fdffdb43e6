#include "events/probe.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "access/machine.h"
#include "base/message.h"
#include "events/pmu.h"

/* Long enough for every processor's shortest period. */
#define TRIAL_PERIOD 1000000

const char *opf_explain_no_counters(void)
{
  return opf_machine_read().virtual_machine ? OPF_MESSAGE("vm-lacks-counters")
                                            : OPF_MESSAGE("no-counter-driver");
}

gboolean opf_probe_needs_privilege(int errno_value)
{
  return errno_value == EACCES || errno_value == EPERM;
}

static gboolean lacks_counters(const OpfParsedEvent *event)
{
  if (!(event->flags & OPF_PARSED_HARDWARE))
    return FALSE;
  g_autoptr(GArray) pmus = opf_pmus_read();
  return opf_pmus_count_cores(pmus) == 0;
}

static const char *explain_refusal(const OpfParsedEvent *event)
{
  if (event->flags & OPF_PARSED_WHOLE_SYSTEM)
    return OPF_MESSAGE("needs-system-grant");
  if (event->flags & OPF_PARSED_IN_KERNEL)
    return OPF_MESSAGE("needs-kernel-grant");
  return OPF_MESSAGE("needs-grant");
}

static const char *explain_rejection(const OpfParsedEvent *event, int errno_value)
{
  if (event->encodings[0].attr.precise_ip > 0 && errno_value != ENOENT)
    return OPF_MESSAGE("too-precise");
  if (event->flags & OPF_PARSED_WHOLE_SYSTEM)
    return OPF_MESSAGE("counted-system-only");
  if (event->flags & OPF_PARSED_HARDWARE)
    return errno_value == EOPNOTSUPP ? OPF_MESSAGE("wrong-way") : OPF_MESSAGE("no-such-counter");
  if (errno_value == ENOENT)
    return OPF_MESSAGE("kernel-lacks-event");
  return OPF_MESSAGE("counted-together-only");
}

char *opf_event_explain(const OpfParsedEvent *event, int errno_value)
{
  if (event->absence)
    return g_strdup(event->absence);
  if (lacks_counters(event))
    return g_strdup(opf_explain_no_counters());
  if (opf_probe_needs_privilege(errno_value))
    return g_strdup(explain_refusal(event));
  switch (errno_value) {
  case ENOENT:
  case ENODEV:
  case ENXIO:
  case EINVAL:
  case EOPNOTSUPP:
    return g_strdup(explain_rejection(event, errno_value));
  case EBUSY:
  case ENOSPC:
    return g_strdup(OPF_MESSAGE("counters-held"));
  case ENOSYS:
    return g_strdup(OPF_MESSAGE("no-perf-events"));
  default:
    return opf_message_new("errno %d", errno_value);
  }
}

/* Opens an encoding for this process without starting it. Returns -1 with errno on failure. */
static int open_trial(OpfEncoding encoding, guint32 flags, OpfEventUse use, int group_fd,
                      OpfAccess *access)
{
  struct perf_event_attr *attr = &encoding.attr;
  pid_t pid = flags & OPF_PARSED_WHOLE_SYSTEM ? -1 : 0;
  int cpu = encoding.cpus ? (int)strtol(encoding.cpus, NULL, 10) : pid < 0 ? 0 : -1;
  /* The kernel sees whether a group fits only for members that are switched on. */
  attr->disabled = group_fd < 0;
  /* Arm leaves out the leader too, unless an exec would start it. */
  attr->enable_on_exec = attr->disabled;
  attr->pinned = 0;
  if (use == OPF_EVENTS_SAMPLED)
    attr->sample_period = TRIAL_PERIOD;
  else
    attr->precise_ip = 0;

  int fd = opf_access_open_event(access, attr, pid, cpu, group_fd, NULL);
  int first_errno = errno;
  if (fd >= 0 || !opf_probe_needs_privilege(errno) ||
      flags & (OPF_PARSED_NAMES_LEVELS | OPF_PARSED_IN_KERNEL | OPF_PARSED_WHOLE_SYSTEM))
    return fd;

  attr->exclude_kernel = attr->exclude_hv = 1;
  fd = opf_access_open_event(access, attr, pid, cpu, group_fd, NULL);
  /* Some units cannot leave the kernel out, and then privilege is what is missing. */
  if (fd < 0 && errno == EINVAL && !(flags & OPF_PARSED_HARDWARE))
    errno = first_errno;
  return fd;
}

static int try_open(const OpfEncoding *encoding, guint32 flags, OpfEventUse use, OpfAccess *access)
{
  int fd = open_trial(*encoding, flags, use, -1, access);
  if (fd < 0)
    return errno;
  close(fd);
  return 0;
}

int opf_probe_event(const OpfParsedEvent *event, OpfEventUse use, OpfAccess *access,
                    guint32 *unusable)
{
  int failure = ENOENT;
  gboolean opens = FALSE;
  *unusable = 0;
  for (guint i = 0; !event->absence && i < event->n_encodings; i++) {
    int result = try_open(&event->encodings[i], event->flags, use, access);
    /* A kernel that refuses everything does so before it looks for the counter. */
    if (opf_probe_needs_privilege(result))
      return lacks_counters(event) ? ENOENT : result;
    opens |= result == 0;
    if (result) {
      failure = result;
      *unusable |= opf_encoding_bit(i);
    }
  }
  return opens ? 0 : failure;
}

char *opf_event_cpus_of(const OpfParsedEvent *event, guint32 encodings)
{
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < event->n_encodings; i++)
    if (encodings & opf_encoding_bit(i) && event->encodings[i].cpus)
      g_string_append_printf(list, "%s%s", list->len ? "," : "", event->encodings[i].cpus);
  return g_string_free(list, FALSE);
}

guint opf_probe_precision(const OpfEncoding *encoding, OpfAccess *access)
{
  OpfEncoding trial = *encoding;
  for (guint precision = OPF_MAX_PRECISION; precision > 0; precision--) {
    trial.attr.precise_ip = precision;
    if (try_open(&trial, OPF_PARSED_HARDWARE, OPF_EVENTS_SAMPLED, access) == 0)
      return precision;
  }
  return 0;
}

static void close_at(gpointer fd)
{
  close(*(int *)fd);
}

/* The kernel refuses the member of a group for which no counter is left. */
static gboolean fit_on_core(const GPtrArray *events, const char *cpus, OpfAccess *access)
{
  g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(int));
  g_array_set_clear_func(fds, close_at);
  for (guint i = 0; i < events->len; i++) {
    const OpfParsedEvent *event = events->pdata[i];
    for (guint j = 0; event->flags & OPF_PARSED_HARDWARE && j < event->n_encodings; j++) {
      const OpfEncoding *encoding = &event->encodings[j];
      if (encoding->cpus != cpus || try_open(encoding, event->flags, OPF_EVENTS_COUNTED, access))
        continue;
      int leader = fds->len > 0 ? g_array_index(fds, int, 0) : -1;
      int fd = open_trial(*encoding, event->flags, OPF_EVENTS_COUNTED, leader, access);
      if (fd < 0)
        return FALSE;
      g_array_append_val(fds, fd);
    }
  }
  return TRUE;
}

gboolean opf_probe_together(const GPtrArray *events, OpfAccess *access)
{
  g_autoptr(GArray) pmus = opf_pmus_read();
  for (guint i = 0; i < pmus->len; i++) {
    const OpfPmu *pmu = &g_array_index(pmus, OpfPmu, i);
    if (pmu->is_core && !fit_on_core(events, pmu->cpus, access))
      return FALSE;
  }
  return TRUE;
}
