#include "config.h"

#include "access/refusal.h"

#include <errno.h>
#include <glib/gi18n.h>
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
    return opf_fail(error, OPF_ERROR_PERMISSION,
                    _("The permission for your own processes does not cover process %d, which "
                      "belongs to another user or protects its memory"),
                    pid);
  case OPF_BROKER_NEEDS_SYSTEM:
    return opf_fail(error, OPF_ERROR_PERMISSION,
                    _("The permission for your own processes does not cover an event that sees "
                      "other processes too"));
  case OPF_BROKER_NEVER:
    return opf_fail(
        error, OPF_ERROR_PERMISSION,
        _("Only root can use this kind of event; the privileged helper never opens it"));
  default:
    return opf_fail(error, OPF_ERROR_FAILED,
                    _("The privileged helper did not understand a request"));
  }
}

/* The sentence for a paranoid level that forbids the event, or NULL. */
static const char *paranoid_reason(int level, const struct perf_event_attr *attr, pid_t pid)
{
  if (level >= OPF_PARANOID_NOTHING)
    return _("This kernel lets only administrators profile (kernel.perf_event_paranoid is %d)");
  if (level >= OPF_PARANOID_NO_SYSTEM && pid == -1)
    return _("Only administrators may profile the whole system (kernel.perf_event_paranoid is %d)");
  if (level >= OPF_PARANOID_NO_KERNEL && !attr->exclude_kernel)
    return _("Only administrators may profile the kernel (kernel.perf_event_paranoid is %d)");
  return NULL;
}

static gboolean explain_permission(GError **error, const struct perf_event_attr *attr, pid_t pid)
{
  OpfMachine machine = opf_machine_read();
  const char *reason = machine.privileged ? NULL : paranoid_reason(machine.paranoid, attr, pid);

  if (!machine.privileged && pid > 0 && !opf_refusal_is_own_process(pid))
    return opf_fail(error, OPF_ERROR_PERMISSION,
                    _("Only administrators may profile process %d, which belongs to another user "
                      "or protects its memory"),
                    pid);
  if (reason)
    return opf_fail(error, OPF_ERROR_PERMISSION, reason, machine.paranoid);
  if (machine.seccomp)
    return opf_fail(error, OPF_ERROR_PERMISSION,
                    _("A seccomp filter, such as a container’s, blocks perf events. Give the "
                      "container CAP_PERFMON, or record from outside it"));
  return opf_fail(error, OPF_ERROR_PERMISSION,
                  _("The kernel refuses this event: it needs more privilege, or a security module "
                    "such as SELinux or AppArmor forbids it"));
}

static gboolean explain_descriptors(GError **error)
{
  struct rlimit limit = {0};

  getrlimit(RLIMIT_NOFILE, &limit);
  return opf_fail(error, OPF_ERROR_LIMIT,
                  _("Too many open files: the limit is %lu, and each event takes one for each "
                    "thread and CPU. Raise it with “ulimit -n”, or record fewer CPUs or events"),
                  (gulong)limit.rlim_cur);
}

static gboolean explain_broker_death(GError **error)
{
  return opf_fail(error, OPF_ERROR_FAILED, _("The privileged helper has ended"));
}

static gboolean explain_kernel(GError **error, int errno_value, const struct perf_event_attr *attr,
                               pid_t pid)
{
  switch (errno_value) {
  case EACCES:
  case EPERM:
    return explain_permission(error, attr, pid);
  case ESRCH:
    return opf_fail(error, OPF_ERROR_NOT_FOUND, _("There is no process %d, or it has ended"), pid);
  case EMFILE:
    return explain_descriptors(error);
  case EPIPE:
    return explain_broker_death(error);
  case ENOSYS:
    return opf_fail(error, OPF_ERROR_UNSUPPORTED,
                    _("This kernel has no perf events, or a sandbox hides them"));
  case ENOENT:
  case ENODEV:
  case EOPNOTSUPP:
    return opf_fail(error, OPF_ERROR_UNSUPPORTED, _("This machine does not support the event"));
  default:
    return opf_fail_errno(error, errno_value, _("The kernel cannot open the event"));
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
    opf_fail_errno(error, errno_value, _("Cannot read “%s”"), path);
  errno = errno_value;
  return -1;
}
