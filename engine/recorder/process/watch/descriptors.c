#include "recorder/process/watch/descriptors.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "perf/record.h"

/* /proc tells a socket's peer only in a list of all sockets, which takes milliseconds to read. */
static OpfDescriptor describe_socket(guint32 pid, guint32 number)
{
  OpfDescriptor described = {OPF_CAUSE_SOCKET};
  g_auto(OpfFd) process = (int)syscall(SYS_pidfd_open, pid, 0);
  g_auto(OpfFd) fd = (int)syscall(SYS_pidfd_getfd, process, number, 0);
  struct sockaddr_storage peer = {0};
  socklen_t size = sizeof peer;
  int listens = 0, domain = 0;

  getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
  getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
  if (listens)
    return (OpfDescriptor){OPF_CAUSE_EVENTS};
  if (getpeername(fd, (struct sockaddr *)&peer, &size) != 0 ||
      (domain == AF_UNIX && size <= sizeof peer.ss_family))
    return described;

  g_autoptr(GSocketAddress) address = g_socket_address_new_from_native(&peer, size);
  described.is_remote = domain == AF_INET || domain == AF_INET6;
  described.name = address ? g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(address)) : NULL;
  return described;
}

OpfDescriptor opf_descriptor_describe(guint32 pid, guint32 tid, guint32 fd)
{
  char link[64], target[PATH_MAX];
  struct statx status = {0};

  snprintf(link, sizeof link, "/proc/%u/task/%u/fd/%u", pid, tid, fd);
  gssize length = readlink(link, target, sizeof target - 1);
  if (length <= 0)
    return (OpfDescriptor){OPF_CAUSE_OTHER};
  target[length] = '\0';

  if (g_str_has_prefix(target, "pipe:"))
    return (OpfDescriptor){OPF_CAUSE_PIPE};
  if (g_str_has_prefix(target, "socket:"))
    return describe_socket(pid, fd);
  if (g_str_equal(target, "anon_inode:[timerfd]"))
    return (OpfDescriptor){OPF_CAUSE_SLEEP};
  if (*target != '/')
    return (OpfDescriptor){OPF_CAUSE_EVENTS};
  if (g_str_has_prefix(target, "/dev/pts/") || g_str_has_prefix(target, "/dev/tty"))
    return (OpfDescriptor){OPF_CAUSE_TERMINAL};

  if (g_str_has_suffix(target, OPF_PERF_DELETED_SUFFIX))
    target[(gsize)length - strlen(OPF_PERF_DELETED_SUFFIX)] = '\0';
  /* The file's server may be what the thread is waiting for, so it is not asked. */
  statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &status);
  return (OpfDescriptor){S_ISFIFO(status.stx_mode) ? OPF_CAUSE_PIPE : OPF_CAUSE_FILE,
                         .name = g_strdup(target)};
}
