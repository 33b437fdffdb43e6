#include "access/refusal.h"

#include <errno.h>
#include <sys/resource.h>

#include "access/machine.h"
#include "base/error.h"
#include "broker/files.h"

gboolean opf_refusal_is_own_process(pid_t pid)
{
  int process = opf_broker_open_process(pid);
  gboolean own = (process >= 0 && opf_broker_may_trace(process)) || errno == ESRCH;

  opf_broker_close(process);
  return own;
}

static gboolean explain_broker(GError **error, OpfBrokerRefusal refusal, pid_t pid)
{
  switch (refusal) {
  case OPF_BROKER_NOT_YOURS:
    return opf_fail_for(error, OPF_ERROR_PERMISSION, "grant-lacks-process %d", pid);
  case OPF_BROKER_NEEDS_SYSTEM:
    return opf_fail_for(error, OPF_ERROR_PERMISSION, "grant-lacks-event");
  case OPF_BROKER_NEVER:
    return opf_fail_for(error, OPF_ERROR_PERMISSION, "root-only");
  default:
    return opf_fail_for(error, OPF_ERROR_FAILED, "helper-confused");
  }
}

/* The reason for a paranoid level that forbids the event, or NULL. */
static const char *paranoid_reason(int level, const struct perf_event_attr *attr, pid_t pid)
{
  if (level >= OPF_PARANOID_NOTHING)
    return "paranoid-all %d";
  if (level >= OPF_PARANOID_NO_SYSTEM && pid == -1)
    return "paranoid-system %d";
  if (level >= OPF_PARANOID_NO_KERNEL && !attr->exclude_kernel)
    return "paranoid-kernel %d";
  return NULL;
}

static gboolean explain_permission(GError **error, const struct perf_event_attr *attr, pid_t pid)
{
  OpfMachine machine = opf_machine_read();
  const char *reason = machine.privileged ? NULL : paranoid_reason(machine.paranoid, attr, pid);

  if (!machine.privileged && pid > 0 && !opf_refusal_is_own_process(pid))
    return opf_fail_for(error, OPF_ERROR_PERMISSION, "foreign-process %d", pid);
  if (reason)
    return opf_fail_for(error, OPF_ERROR_PERMISSION, reason, machine.paranoid);
  if (machine.seccomp)
    return opf_fail_for(error, OPF_ERROR_PERMISSION, "seccomp");
  return opf_fail_for(error, OPF_ERROR_PERMISSION, "kernel-refuses");
}

static gboolean explain_descriptors(GError **error)
{
  struct rlimit limit = {0};

  getrlimit(RLIMIT_NOFILE, &limit);
  return opf_fail_for(error, OPF_ERROR_LIMIT, "too-many-files %lu", (gulong)limit.rlim_cur);
}

static gboolean explain_broker_death(GError **error)
{
  return opf_fail_for(error, OPF_ERROR_FAILED, "helper-ended");
}

static gboolean explain_kernel(GError **error, int errno_value, const struct perf_event_attr *attr,
                               pid_t pid)
{
  switch (errno_value) {
  case EACCES:
  case EPERM:
    return explain_permission(error, attr, pid);
  case ESRCH:
    return opf_fail_for(error, OPF_ERROR_NOT_FOUND, "no-process %d", pid);
  case EMFILE:
    return explain_descriptors(error);
  case EPIPE:
    return explain_broker_death(error);
  case ENOSYS:
    return opf_fail_for(error, OPF_ERROR_UNSUPPORTED, "perf-events-hidden");
  case ENOENT:
  case ENODEV:
  case EOPNOTSUPP:
    return opf_fail_for(error, OPF_ERROR_UNSUPPORTED, "event-unsupported");
  default:
    return opf_fail_for_errno(error, errno_value, "cannot-open-event");
  }
}

int opf_refusal_of_event(GError **error, int errno_value, OpfBrokerRefusal refusal,
                         const struct perf_event_attr *attr, pid_t pid)
{
  /* Probing opens hundreds of events and wants no sentences. */
  if (error && refusal != OPF_BROKER_NOT_REFUSED)
    explain_broker(error, refusal, pid);
  else if (error)
    explain_kernel(error, errno_value, attr, pid);
  errno = errno_value;
  return -1;
}

int opf_refusal_of_file(GError **error, int errno_value, const char *path)
{
  if (errno_value == EPIPE)
    explain_broker_death(error);
  else
    opf_fail_for_errno(error, errno_value, "cannot-read %s", path);
  errno = errno_value;
  return -1;
}
