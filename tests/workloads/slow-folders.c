/* Preloaded, it makes the questions that GIO's threads ask about files as slow as on a network.
 * A thread's name tells a test whether it is still waiting. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int statx(int dirfd, const char *path, int flags, unsigned mask, struct statx *buf)
{
  if (gettid() != getpid()) {
    prctl(PR_SET_NAME, "slow-folder");
    usleep(700000);
    prctl(PR_SET_NAME, "answered");
  }
  return (int)syscall(SYS_statx, dirfd, path, flags, mask, buf);
}
