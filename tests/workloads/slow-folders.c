/* Preloaded, it makes the questions that GIO's threads ask about files as slow as on a network. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int statx(int dirfd, const char *path, int flags, unsigned mask, struct statx *buf)
{
  if (gettid() != getpid())
    usleep(700000);
  return (int)syscall(SYS_statx, dirfd, path, flags, mask, buf);
}
