#include "recorder/process/watch/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/fd.h"
#include "perf/record.h"

/* `target` is "socket:[INODE]". */
static OpfDescriptor describe_socket(const char *link, const char *target)
{
  static const char *const lists[][2] = {
      {"TCP", "tcp"}, {"TCPv6", "tcp6"}, {"UDP", "udp"}, {"UDPv6", "udp6"}};
  OpfDescriptor described = {OPF_CAUSE_SOCKET};
  char protocol[32] = "";

  getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1);
  for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
    if (g_str_equal(protocol, lists[i][0]))
      described.socket = (OpfNetworkSocket){
          (guint32)g_ascii_strtoull(target + strlen("socket:["), NULL, 10), lists[i][1]};
  return described;
}

OpfDescriptor opf_descriptor_describe(guint32 pid, guint32 tid, guint32 fd)
{
  char link[64], target[PATH_MAX];
  struct statx status = {0};

  /* Each use of the program's link holds its file open for an instant, so it is used only once. A
   * handle on the bare path holds nothing open. */
  snprintf(link, sizeof link, "/proc/%u/task/%u/fd/%u", pid, tid, fd);
  g_auto(OpfFd) handle = open(link, O_PATH | O_CLOEXEC);
  snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
  gssize length = readlink(link, target, sizeof target - 1);
  if (length <= 0)
    return (OpfDescriptor){OPF_CAUSE_OTHER};
  target[length] = '\0';

  if (g_str_has_prefix(target, "pipe:"))
    return (OpfDescriptor){OPF_CAUSE_PIPE};
  if (g_str_has_prefix(target, "socket:["))
    return describe_socket(link, target);
  if (g_str_equal(target, "anon_inode:[timerfd]"))
    return (OpfDescriptor){OPF_CAUSE_SLEEP};
  if (*target != '/')
    return (OpfDescriptor){OPF_CAUSE_EVENTS};
  if (g_str_has_prefix(target, "/dev/pts/") || g_str_has_prefix(target, "/dev/tty"))
    return (OpfDescriptor){OPF_CAUSE_TERMINAL};

  if (g_str_has_suffix(target, OPF_PERF_DELETED_SUFFIX))
    target[(gsize)length - strlen(OPF_PERF_DELETED_SUFFIX)] = '\0';
  /* The file's server may be what the thread is waiting for, so it is not asked. */
  statx(handle, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status);
  return (OpfDescriptor){S_ISFIFO(status.stx_mode) ? OPF_CAUSE_PIPE : OPF_CAUSE_FILE,
                         .name = g_strdup(target)};
}
