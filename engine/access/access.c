#include "config.h"

#include "access/access.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "access/broker-link.h"
#include "access/filtered.h"
#include "access/refusal.h"
#include "base/error.h"
#include "broker/event.h"
#include "broker/files.h"

/* Enough of kallsyms to get past the first per-CPU symbols, whose address really is zero. */
#define KALLSYMS_PROBE_BYTES 1024

struct OpfAccess {
  GMutex lock; /* held from a request to its reply */
  OpfBrokerLink *link;
};

OpfAccess *opf_access_new(void)
{
  OpfAccess *access = g_new0(OpfAccess, 1);
  g_mutex_init(&access->lock);
  return access;
}

void opf_access_free(OpfAccess *access)
{
  g_clear_pointer(&access->link, opf_broker_link_free);
  g_mutex_clear(&access->lock);
  g_free(access);
}

void opf_access_forget_dead_broker(OpfAccess *access)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&access->lock);

  if (access->link && !opf_broker_link_is_alive(access->link))
    g_clear_pointer(&access->link, opf_broker_link_free);
}

OpfScope opf_access_scope(OpfAccess *access)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&access->lock);
  return access->link && opf_broker_link_is_alive(access->link) ? access->link->scope
                                                                : OPF_SCOPE_NONE;
}

gboolean opf_access_elevate(OpfAccess *access, OpfScope scope, GCancellable *cancellable,
                            GError **error)
{
  if (opf_access_scope(access) >= scope)
    return TRUE;

  OpfBrokerLink *link = opf_broker_link_start(scope, cancellable, error);
  if (!link)
    return FALSE;

  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&access->lock);
  g_clear_pointer(&access->link, opf_broker_link_free);
  access->link = link;
  return TRUE;
}

int opf_access_watch_broker(OpfAccess *access)
{
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&access->lock);
  return access->link ? fcntl(access->link->channel, F_DUPFD_CLOEXEC, 0) : -1;
}

static gboolean is_refusal(int errno_value)
{
  return errno_value == EACCES || errno_value == EPERM;
}

/* Returns `direct`, the result of trying with our own rights, unless that was a refusal and there
 * is a broker to ask. */
static int or_ask_broker(OpfAccess *access, int direct, const OpfBrokerRequest *request, int fd,
                         OpfBrokerRefusal *refusal)
{
  int errno_value = errno;
  OpfBrokerRefusal ignored;

  if (direct >= 0 || !is_refusal(errno_value))
    return direct;
  g_mutex_lock(&access->lock);
  if (access->link) {
    direct = opf_broker_link_ask(access->link, request, fd, refusal ? refusal : &ignored);
    errno_value = errno;
  }
  g_mutex_unlock(&access->lock);
  errno = errno_value;
  return direct;
}

static OpfBrokerRequest event_request(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
  OpfBrokerRequest request = {
      .operation = OPF_BROKER_EVENT, .pid = pid ? pid : gettid(), .cpu = cpu, .attr = *attr};
  request.attr.size = sizeof request.attr;
  return request;
}

int opf_access_open_event(OpfAccess *access, const struct perf_event_attr *attr, pid_t pid, int cpu,
                          int group_fd, GError **error)
{
  const OpfBrokerRequest request = event_request(attr, pid, cpu);
  OpfBrokerRefusal refusal = OPF_BROKER_NOT_REFUSED;
  int fd = opf_broker_open_event(&request.attr, pid, cpu, group_fd);

  fd = or_ask_broker(access, fd, &request, group_fd, &refusal);
  return fd >= 0 ? fd : opf_refusal_of_event(error, errno, refusal, attr, pid);
}

int opf_access_open_filtered_event(OpfAccess *access, const struct perf_event_attr *attr, pid_t pid,
                                   int cpu, guint64 filter, GError **error)
{
  OpfBrokerRequest request = event_request(attr, pid, cpu);
  OpfBrokerRefusal refusal = OPF_BROKER_NOT_REFUSED;
  int fd = opf_broker_set_filter(opf_broker_open_event(&request.attr, pid, cpu, -1), filter);

  request.address = filter;
  fd = or_ask_broker(access, fd, &request, -1, &refusal);
  return fd >= 0 ? fd : opf_refusal_of_event(error, errno, refusal, attr, pid);
}

OpfScope opf_access_scope_for_event(const struct perf_event_attr *attr, pid_t pid)
{
  const OpfBrokerRequest request = event_request(attr, pid, 0);
  OpfBrokerRefusal refusal = opf_broker_judge_event(&request.attr, request.pid, request.cpu);

  if (refusal == OPF_BROKER_NEVER || geteuid() == 0)
    return OPF_SCOPE_NONE;
  return refusal == OPF_BROKER_NOT_REFUSED && opf_refusal_is_own_process(request.pid)
             ? OPF_SCOPE_OWN
             : OPF_SCOPE_SYSTEM;
}

/* Passes on a descriptor of kallsyms if it shows addresses. Whose rights opened it decides that. */
static int refuse_hidden_addresses(int fd)
{
  char text[KALLSYMS_PROBE_BYTES] = "";

  if (fd < 0 || pread(fd, text, sizeof text - 1, 0) < 0)
    return fd;
  for (const char *line = text; line; line = strchr(line + 1, '\n'))
    if (g_ascii_strtoull(line, NULL, 16) != 0)
      return fd;
  close(fd);
  errno = EACCES;
  return -1;
}

int opf_access_open_kallsyms(OpfAccess *access, GError **error)
{
  const OpfBrokerRequest request = {.operation = OPF_BROKER_KALLSYMS};
  int fd = refuse_hidden_addresses(opf_broker_open_kallsyms());

  if (fd < 0)
    fd = refuse_hidden_addresses(or_ask_broker(access, fd, &request, -1, NULL));
  return fd >= 0 ? fd : opf_refusal_of_file(error, errno, "/proc/kallsyms");
}

int opf_access_open_maps(OpfAccess *access, pid_t pid, GError **error)
{
  const OpfBrokerRequest request = {.operation = OPF_BROKER_MAPS, .pid = pid};
  g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid);
  int fd = or_ask_broker(access, open(path, O_RDONLY | O_CLOEXEC), &request, -1, NULL);

  return fd >= 0 ? fd : opf_refusal_of_file(error, errno, path);
}

/* A handle on `path` as the process sees it. */
static int find_under_root(int process, const char *path)
{
  int root = openat(process, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (root < 0)
    return -1;

  /* The kernel reports paths without symbolic links, so none can lead out of that root. */
  int handle = openat(root, path + strspn(path, "/"), O_PATH | O_CLOEXEC);
  opf_broker_close(root);
  return handle;
}

int opf_access_open_mapped_file(OpfAccess *access, pid_t pid, guint64 address, const char *path,
                                GError **error)
{
  const OpfBrokerRequest request = {
      .operation = OPF_BROKER_MAPPED_FILE, .pid = pid, .address = address};
  int process = opf_broker_open_process(pid);
  int fd = -1;

  if (process >= 0) {
    fd = opf_broker_reopen_regular(opf_broker_find_mapped_file(process, address));
    fd = or_ask_broker(access, fd, &request, -1, NULL);
    if (fd < 0)
      fd = opf_broker_reopen_regular(find_under_root(process, path));
    close(process);
  }
  if (fd < 0)
    fd = opf_broker_reopen_regular(open(path, O_PATH | O_CLOEXEC));
  return fd >= 0 ? fd : opf_refusal_of_file(error, errno, path);
}

/* Reads a file of tracefs, and closes it. Passes on the failure of an `fd` of -1. */
static char *read_tracefs(int fd, GError **error)
{
  if (fd < 0 && is_refusal(errno)) {
    opf_fail(error, OPF_ERROR_PERMISSION,
             _("Only administrators may see the kernel’s tracepoints"));
    return NULL;
  }
  if (fd < 0) {
    opf_refusal_of_file(error, errno, "/sys/kernel/tracing");
    return NULL;
  }

  g_autoptr(GIOChannel) channel = g_io_channel_unix_new(fd);
  char *text = NULL;
  g_io_channel_set_close_on_unref(channel, TRUE);
  g_io_channel_read_to_end(channel, &text, NULL, error);
  return text;
}

static int compare_names(const void *a, const void *b)
{
  return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv opf_access_list_tracepoints(OpfAccess *access, GError **error)
{
  const OpfBrokerRequest request = {.operation = OPF_BROKER_TRACEPOINTS};
  int fd = or_ask_broker(access, opf_broker_open_tracepoints(), &request, -1, NULL);
  g_autofree char *text = read_tracefs(fd, error);

  if (!text)
    return NULL;
  GStrv names = g_strsplit(g_strstrip(text), "\n", -1);
  qsort(names, g_strv_length(names), sizeof *names, compare_names);
  return names;
}

gboolean opf_access_tracepoint_id(OpfAccess *access, const char *name, guint64 *id, GError **error)
{
  OpfBrokerRequest request = {.operation = OPF_BROKER_TRACEPOINT_ID};
  gboolean plausible = opf_broker_is_tracepoint_name(name);
  int fd = -1;

  if (plausible) {
    g_strlcpy(request.name, name, sizeof request.name);
    fd = or_ask_broker(access, opf_broker_open_tracepoint_id(name), &request, -1, NULL);
  }
  if (!plausible || (fd < 0 && (errno == ENOENT || errno == ENOTDIR)))
    return opf_fail(error, OPF_ERROR_NOT_FOUND, _("This kernel has no tracepoint “%s”"), name);

  g_autofree char *text = read_tracefs(fd, error);
  return text && g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, G_MAXUINT64, id, error);
}
