/* Runs a command as on the kernels of Debian and Ubuntu at paranoid level 3: perf_event_open fails
 * with EACCES for all but root. A seccomp filter hands each such call to a supervisor, which looks
 * at the caller's effective user. Root can install it without no_new_privs, so pkexec still works.
 * If GATE_FD names a socket, each of root's calls sends a byte there and waits for one back.
 * Usage: strict-kernel COMMAND...
 */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int pass_gate(void)
{
  const char *gate = getenv("GATE_FD");
  char byte = 0;

  return !gate || (write(atoi(gate), &byte, 1) == 1 && read(atoi(gate), &byte, 1) == 1);
}

static void answer(int listener)
{
  struct seccomp_notif call = {0};
  struct stat process;
  char folder[32];

  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
    return;
  snprintf(folder, sizeof folder, "/proc/%u", call.pid);

  struct seccomp_notif_resp verdict = {.id = call.id};
  if (stat(folder, &process) == 0 && process.st_uid == 0 && pass_gate())
    verdict.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  else
    verdict.error = -EACCES;
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &verdict);
}

int main(int argc, char **argv)
{
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  struct pollfd waited[] = {
      {syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter),
       POLLIN},
      {syscall(SYS_pidfd_open, getpid(), 0), POLLIN},
  };

  if (waited[0].fd >= 0 && waited[1].fd >= 0 && fork() == 0) {
    while (poll(waited, 2, -1) > 0 && !waited[1].revents)
      answer(waited[0].fd);
    return 0;
  }
  if (waited[0].fd >= 0 && waited[1].fd >= 0)
    execvp(argv[1], argv + 1);
  perror("strict-kernel");
  return 1;
}
